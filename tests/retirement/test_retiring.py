"""retire_month drops a partition only if the files can give all its rows again."""

import json
import shutil

import pytest

from support.deliveries import deliver, file_name, hour, tweet, tweet_id, tweets
from support.interference import Call
from support.jobs import advance, open_job
from support.outcomes import assert_as_if_freshly_loaded, failure, lasting, states
from support.retirement import (
    LAST_SECOND,
    OCTOBER,
    RESTORE,
    RETIRE,
    ROWS,
    STRAY_HOUR,
    events,
    has_september,
    missing,
)
from support.rot import rot


def refusal(archive, statement=RETIRE):
    before = lasting(archive)
    message = failure(archive, statement)
    assert lasting(archive) == before
    assert "retired" not in missing(archive).values()
    return message


def import_one(archive):
    archive.call("CREATE TABLE public.old (LIKE final_db)")
    archive.call("INSERT INTO public.old VALUES (%s, as_epoch(%s))", tweet_id(9), hour(0))
    archive.call("CALL import_table('public.old')")


@pytest.mark.slow
@pytest.mark.parametrize("jobs", [1, 2])
def test_an_operator_frees_the_partition_and_all_else_stays(loaded, new_role, jobs):
    rows, *kept = lasting(loaded)
    operator = new_role("geotweets_operator")
    connection = loaded.connect(operator)
    connection.cursor().execute("CALL retire_month('2020-09-17', %s)", [jobs])

    assert "will be the only source" in connection.notices[0]
    assert sum(" checked (" in notice for notice in connection.notices) == 4
    assert not has_september(loaded)
    assert lasting(loaded) == (rows[5:], *kept)
    assert list(states(loaded).values()).count("retired") == 2
    assert loaded.value("SELECT who FROM history WHERE action = 'retire'") == operator
    assert loaded.rows("SELECT * FROM verify()") == []
    assert loaded.call(RETIRE) == ["NOTICE:  2020-09 is retired already"]

    connection.cursor().execute("CALL restore_month('2020-09-01', %s)", [jobs])
    assert_as_if_freshly_loaded(loaded)
    assert events(loaded) == [("retire", "done"), ("restore", "started"), ("restore", "done")]


@pytest.mark.slow
@pytest.mark.parametrize("statement", [RETIRE, RESTORE])
def test_a_reader_may_not(loaded, new_role, statement):
    loaded.call(f"SET ROLE {new_role('geotweets_reader')}")
    assert "permission denied" in failure(loaded, statement)


@pytest.mark.slow
def test_the_commands_ask_first_and_everything_shows_the_month(loaded):
    declined = loaded.cli("retire", "2020-09", check=False)
    assert declined.stderr.startswith("The delivered files will be the only source")
    assert declined.returncode and has_september(loaded)
    assert "restore 2020-09` brings it back" in loaded.cli("retire", "2020-09", "--yes").stdout

    shown = loaded.cli("status", "--to", "2020-10-01", "--days", 2).stdout
    assert "2020-09-30  r r r" in shown
    assert "2 retired" in shown
    assert (
        "2020-09 retired\n    Load it again: CALL geotweets.restore_month('2020-09-01');" in shown
    )
    assert "ALERT final_db" not in shown
    assert loaded.rows("SELECT detail FROM doctor() WHERE NOT ok") == []
    loaded.cli("report", loaded.folder / "report.html")
    assert "2020-09: its partition was retired" in (loaded.folder / "report.html").read_text()
    for command in ["count"], ["extract", loaded.folder / "out.csv"]:
        done = loaded.cli(*command, "--from", "2020-09-30", "--to", "2020-10-01", check=False)
        assert (done.returncode, "incomplete, as final_db lacks" in done.stderr) == (1, True)

    assert json.loads(loaded.cli("restore", "2020-09", "--json").stdout)["added"] == 5
    assert_as_if_freshly_loaded(loaded)


@pytest.mark.slow
def test_the_next_day_is_incomplete_too_if_a_retired_tweet_has_its_time(retired):
    query = "SELECT state FROM missing_months(%s)"
    assert retired.rows(query, "2020-10-01") == []
    deliver(retired, "sbg", OCTOBER, [tweet(9, at=LAST_SECOND, tweet_date=OCTOBER)])
    retired.call("CALL run_range()")
    assert retired.rows(query, "2020-10-01") == [("retired",)]
    assert retired.rows(query, "2020-10-02") == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("day", "cause"),
    [
        ("'2010-11-30'", "share one partition"),
        ("'2010-03-01'", "cannot retire 2010-03: the months up to"),
        ("'2008-01-01'", "share one partition"),
        ("current_date + 1", "it is not over"),
        ("'2019-01-01'", "no partition for it"),
        ("NULL", "is no day"),
        ("'infinity'", "is no day"),
    ],
)
def test_some_months_cannot_be_retired(archive, day, cause):
    assert cause in refusal(archive, f"CALL retire_month({day})")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("UPDATE final_db SET tweet_text = 'mine' WHERE message_id = {3}", "in tweet_text"),
        ("DELETE FROM final_db WHERE message_id = {1}", "the files have it"),
        ("INSERT INTO final_db VALUES ({9})", "tweet {9} came from no file"),
        ("DROP TABLE final_db_2020_09", "its partition was dropped"),
        ("CREATE VIEW public.mine AS TABLE final_db_2020_09", "on view public.mine"),
        ("CREATE TABLE public.mine (tweet final_db_2020_09)", "table public.mine"),
        ("CREATE TABLE public.mine (id bigint REFERENCES final_db)", "on table public.mine"),
    ],
)
def test_it_refuses_what_was_done_by_hand(loaded, statement, cause):
    ids = [tweet_id(number) for number in range(10)]
    loaded.call(statement.format(*ids))
    assert cause.format(*ids) in refusal(loaded)


def test_it_refuses_imported_rows(loaded):
    import_one(loaded)
    assert "rows imported from" in refusal(loaded)


@pytest.mark.slow
@pytest.mark.parametrize(("feed", "at"), [("sbg", hour(0)), ("cga", OCTOBER), ("sbg", STRAY_HOUR)])
def test_it_refuses_a_file_of_any_month_that_is_gone_cut_or_changed(loaded, feed, at):
    path = loaded.data / file_name(feed, at)
    path.unlink()
    assert f"{path.name} holds tweets of it, and is gone" in refusal(loaded)
    path.write_bytes(b"\x1f\x8b\x08")
    assert path.name in refusal(loaded)
    deliver(loaded, feed, at, [])
    assert f"{path.name} now lacks" in refusal(loaded)


def test_it_refuses_other_values_behind_the_same_size_and_mtime(loaded):
    path = loaded.data / file_name("cga", OCTOBER)
    rot(path)
    assert f"{path.name}: it is altered" in refusal(loaded)
    loaded.call("UPDATE _files SET checksum = NULL")
    assert f"stored tweet {tweet_id(6, LAST_SECOND)}" in refusal(loaded)


def test_it_refuses_a_file_that_was_never_loaded(loaded):
    deliver(loaded, "sbg", hour(5), tweets([9]))
    assert "the files have it, and final_db does not" in refusal(loaded)


def test_what_loses_nothing_is_no_obstacle(loaded):
    copy = shutil.copytree(loaded.data, loaded.folder / "copy", copy_function=shutil.copy)
    loaded.call("UPDATE settings SET data_dir = %s", str(copy))
    (loaded.output / "2020_09_11_00.csv").unlink()
    loaded.call("UPDATE final_db_2020_10 SET tweet_text = 'mine'")
    loaded.call("CREATE VIEW public.mine AS TABLE final_db")
    loaded.call("ALTER TABLE final_db_2020_09 ADD CHECK (message_id > 0)")
    loaded.call("CALL index_months()")
    loaded.call("ALTER TABLE final_db_2020_09 RENAME TO september")
    loaded.call(RETIRE)
    assert loaded.value("SELECT to_regclass('september')") is None


def retiring_behind_a_reader(archive):
    """The check is over, and the drop waits. Commit the cursor to let it go on."""
    reader = archive.connect().cursor()
    reader.execute("BEGIN; SELECT count(*) FROM final_db")
    return reader, Call(archive, RETIRE).wait_until_blocked()


@pytest.mark.slow
def test_a_loader_that_commits_after_the_check_loses_nothing(loaded):
    loader, retiring = retiring_behind_a_reader(loaded)
    deliver(loaded, "sbg", hour(700), [tweet(9)])
    loader.execute("CALL promote_hour(%s); COMMIT", [hour(700)])
    assert retiring.error() is None
    assert "2020-10-10 04:00 checked" in retiring.connection.notices[-2]
    loaded.call(RESTORE)
    assert_as_if_freshly_loaded(loaded)


@pytest.mark.slow
def test_an_import_that_commits_after_the_check_ends_it(loaded):
    reader, retiring = retiring_behind_a_reader(loaded)
    import_one(loaded)  # It gets its turn, although the reader stays.
    reader.execute("COMMIT")
    assert "rows imported from" in str(retiring.error())


def test_a_file_that_goes_after_its_check_ends_it(loaded):
    holder = loaded.connect().cursor()
    holder.execute("BEGIN; SELECT _lock_hour(%s)", [STRAY_HOUR])
    retiring = Call(loaded, RETIRE).wait_until_blocked()
    (loaded.data / file_name("cga", hour(0))).unlink()
    holder.execute("COMMIT")
    assert "_00.csv has changed or gone since it was checked" in str(retiring.error())
    assert has_september(loaded)


def test_a_loader_that_waited_for_the_drop_does_not_refill_the_month(loaded):
    retiring = loaded.connect().cursor()
    job = open_job(retiring, "retire", month="2020-09-01")
    advance(retiring, job, "_note_retiring_authors")
    retiring.execute("BEGIN; SELECT _advance_job(%s)", [job])

    deliver(loaded, "sbg", hour(2), [tweet(9)])
    loading = Call(loaded, "CALL run_range()").wait_until_blocked()
    retiring.execute("COMMIT")
    assert (loading.error(), has_september(loaded)) == (None, False)


def test_a_cancel_changes_nothing(loaded):
    rows = loaded.rows(ROWS)
    reader, retiring = retiring_behind_a_reader(loaded)
    retiring.connection.cancel()
    assert "canceling statement" in str(retiring.error())
    reader.execute("COMMIT")
    assert (loaded.rows(ROWS), missing(loaded), events(loaded)) == (rows, {}, [])
