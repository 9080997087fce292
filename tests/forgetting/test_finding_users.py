"""Which tweets are a user's, and which files the search must read to know."""

import os
from datetime import datetime

import pytest

from support.backups import RESTORES, dump, restore
from support.deliveries import deliver, hour, tweet, tweet_id
from support.forgetting import assert_settled, exports_with, forget_users, reads_files
from support.jobs import advance, open_job
from support.outcomes import RUN_DAY, texts
from support.retirement import RESTORE, RETIRE

USER = 1173682087946698241
NEIGHBOUR = USER - 1  # What a double makes of USER.
AS_FLOAT = repr(float(USER))
ON_DOUBT = "SELECT sum(erased_on_doubt) FROM _requests_to_forget"


def traced(archive):
    query = "SELECT n FROM generate_series(1, 9) AS n WHERE EXISTS (SELECT FROM trace(%s + n))"
    return {number for (number,) in archive.rows(query, tweet_id(0))}


def test_the_double_matches_only_a_float_whenever_it_comes(archive):
    def records(first):
        user_ids = [USER, AS_FLOAT, f"{NEIGHBOUR}.0", NEIGHBOUR]
        torn = f"torn\t{NEIGHBOUR}\n".encode()
        return [*(tweet(first + n, user_id=each) for n, each in enumerate(user_ids)), torn]

    deliver(archive, "sbg", hour(0), records(1))
    archive.call(RUN_DAY)

    forget_users(archive, USER)
    deliver(archive, "sbg", hour(1), records(5))
    archive.call(RUN_DAY)

    assert texts(archive).keys() == {4, 8}
    assert archive.value("SELECT count(*) FROM rejects WHERE raw <> ''") == 2
    assert archive.value(ON_DOUBT) == 0
    assert_settled(archive)


@pytest.mark.slow
@pytest.mark.parametrize("is_retired", [False, True])
def test_without_its_file_a_double_goes_only_if_that_had_rounded_ids(archive, is_retired):
    exact = deliver(archive, "sbg", hour(0), [tweet(1, user_id=NEIGHBOUR)])
    records = [tweet(2, user_id=NEIGHBOUR), tweet(3, quoted_status_id=AS_FLOAT)]
    rounded = deliver(archive, "sbg", hour(1), records)
    archive.call(RUN_DAY)
    if is_retired:
        archive.call(RETIRE)
    exact.unlink()
    rounded.unlink()

    notices = forget_users(archive, USER)

    assert traced(archive) == {1, 3}
    assert archive.value(ON_DOUBT) == 1 and "tweets erased on doubt: 1;" in str(notices)


@pytest.mark.slow
@RESTORES
def test_a_replay_asks_the_files_about_a_double_in_an_export_that_is_ahead(archive):
    backup = dump(archive)
    deliver(archive, "sbg", hour(0), [tweet(1, user_id=NEIGHBOUR), tweet(2, user_id=AS_FLOAT)])
    archive.call(RUN_DAY)
    archive.call("SELECT _ask_to_forget(NULL, %s)", [str(USER)])  # It leaves the export as it is.
    restore(archive, backup)
    archive.call("CALL take_over_exports()")

    forget_users(archive)

    assert exports_with(archive, tweet_id(1)) and not exports_with(archive, tweet_id(2))
    assert archive.value(ON_DOUBT) == 0
    archive.call(RUN_DAY)
    assert texts(archive).keys() == {1}


@pytest.mark.slow
@pytest.mark.parametrize("when", ["before the load", "loaded", "retired", "files gone"])
def test_a_float_is_not_the_users_if_another_copy_has_a_strangers_every_digit(archive, when):
    stranger, in_javascript = USER + 2, USER // 100 * 100
    deliver(archive, "cga", hour(0), [tweet(1, user_id=stranger)])
    floats = deliver(archive, "sbg", hour(1), [tweet(n, user_id=AS_FLOAT) for n in range(1, 7)])
    others = {2: stranger, 3: USER, 4: in_javascript, 5: stranger + 1000}
    deliver(archive, "cga", hour(1), [tweet(n, user_id=each) for n, each in others.items()])
    if when != "before the load":
        archive.call(RUN_DAY)
    if when == "retired":
        archive.call(RETIRE)
    if when == "files gone":
        away = floats.rename(archive.folder / floats.name)

    forget_users(archive, USER)

    if when == "files gone":
        away.rename(floats)
    archive.call("CALL reprocess('2020-09-11', '2020-09-11')")
    assert traced(archive) == {1, 2}
    forget_users(archive, stranger)
    assert traced(archive) == set()


@pytest.mark.slow
def test_an_imported_float_is_not_the_users_either_beside_a_strangers_copy(archive):
    deliver(archive, "cga", hour(0), [tweet(1, user_id=USER + 2), tweet(2)])
    archive.call(RUN_DAY)
    archive.call("CREATE TABLE public.old AS TABLE final_db")
    archive.call("UPDATE public.old SET user_id = %s", AS_FLOAT)
    forget_users(archive, USER)

    archive.call("CALL import_table('public.old')")
    forget_users(archive, USER)

    assert texts(archive).keys() == {1}


def test_an_imported_double_goes_on_doubt(archive):
    archive.call("CREATE TABLE public.old (LIKE final_db)")
    row = "INSERT INTO public.old (message_id, tweet_date, user_id) VALUES (%s, as_epoch(%s), %s)"
    for number, user_id in [(1, NEIGHBOUR), (2, AS_FLOAT), (3, 42)]:
        archive.call(row, tweet_id(number), hour(0), user_id)
    archive.call("CALL import_table('public.old')")
    archive.call("SET extra_float_digits = 0")  # The caller's settings must not change the match.

    forget_users(archive, USER)

    assert texts(archive).keys() == {3}
    assert archive.value(ON_DOUBT) == 1


@pytest.mark.slow
def test_a_later_import_casts_no_doubt_on_a_tweet_whose_file_is_exact(archive):
    deliver(archive, "sbg", hour(0), [tweet(1, user_id=NEIGHBOUR), tweet(2, user_id=AS_FLOAT)])
    archive.call(RUN_DAY)
    archive.call("CREATE TABLE public.old AS TABLE final_db")
    forget_users(archive, USER)

    archive.call("CALL import_table('public.old')")

    assert texts(archive).keys() == {1}


@pytest.mark.slow
def test_a_rotten_file_counts_as_gone(archive):
    name = "sbg/2020_9_11_00.csv"
    records = [tweet(1, user_id=AS_FLOAT), tweet(2, user_id=USER + 1)]
    path = deliver(archive, "sbg", hour(0), records, name)
    archive.call(RUN_DAY)
    status = path.stat()
    path.write_bytes(path.read_bytes().replace(b"%d" % (USER + 1), b"%d" % USER))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))

    forget_users(archive, USER)

    assert texts(archive).keys() == {2}
    assert archive.value(ON_DOUBT) == 1


@pytest.mark.slow
@pytest.mark.parametrize("steps", [[], [RETIRE]], ids=["present", "retired"])
def test_no_file_is_read_while_the_copies_agree(archive, steps):
    deliver(archive, "sbg", hour(0), [tweet(1, "secret", user_id=7), tweet(2), b"torn\n"])
    deliver(archive, "cga", hour(0), [tweet(1, "secret", user_id=7), tweet(2, user_id=8)])
    deliver(archive, "cga", hour(1), [tweet(1, "secret", user_id=7)])
    for step in [RUN_DAY, *steps]:
        archive.call(step)

    assert not reads_files(forget_users(archive, 7, USER))

    assert traced(archive) == {2}
    assert exports_with(archive, "secret") == []
    assert archive.value("SELECT rewritten_exports FROM _requests_to_forget") == 2


@pytest.mark.slow
@pytest.mark.parametrize(
    "steps",
    [[], [RETIRE], [RETIRE, RESTORE], ["DROP TABLE final_db_2020_09"]],
    ids=["present", "retired", "restored", "dropped"],
)
def test_a_losing_copy_gives_its_user_away_whichever_came_first(archive, steps):
    deliver(archive, "cga", hour(0), [tweet(1, "secret", user_id=7), tweet(5)])
    deliver(archive, "sbg", hour(1), [*map(tweet, [1, 2, 3, 4]), tweet(3, user_id=7)])
    deliver(archive, "cga", hour(1), [tweet(4, user_id=7)])
    deliver(archive, "cga", hour(2), [tweet(2, "secret", user_id=7)])
    for step in [RUN_DAY, *steps]:
        archive.call(step)

    forget_users(archive, 7)

    assert traced(archive) == {5}
    assert exports_with(archive, "secret") == []


def test_a_copy_that_an_import_overwrote_gives_its_user_away(archive):
    deliver(archive, "cga", hour(0), [tweet(1, "secret", user_id=7), tweet(2)])
    archive.call(RUN_DAY)
    archive.call("CREATE TABLE public.old AS TABLE final_db; UPDATE public.old SET user_id = 8")
    archive.call("CALL import_table('public.old')")

    forget_users(archive, 7)

    assert texts(archive).keys() == {2}


@pytest.mark.slow
@pytest.mark.parametrize("steps", [[], [RETIRE]], ids=["present", "retired"])
def test_a_corrected_file_decides_whose_a_tweet_is(archive, steps):
    deliver(archive, "sbg", hour(0), [tweet(1, user_id=7), tweet(2)])
    deliver(archive, "cga", hour(0), [tweet(2, user_id=7)])
    for step in [RUN_DAY, *steps]:
        archive.call(step)
    deliver(archive, "sbg", hour(0), [tweet(1), tweet(2), tweet(3, user_id=7)])
    deliver(archive, "cga", hour(0), [tweet(2)])
    archive.call(RUN_DAY)

    forget_users(archive, 7)

    assert traced(archive) == {1, 2}


def as_before_the_notes(archive):
    archive.call("TRUNCATE _disputed_authors, _retired_authors")
    archive.call("INSERT INTO _unnoted_hours SELECT DISTINCT hour FROM _files")


@pytest.mark.slow
@pytest.mark.parametrize("steps", [[], [RETIRE]], ids=["present", "retired"])
def test_hours_without_notes_are_read_once(archive, steps):
    deliver(archive, "sbg", hour(0), [tweet(1), tweet(2, user_id=8), tweet(3)])
    deliver(archive, "cga", hour(1), [tweet(1, user_id=7)])
    for step in [RUN_DAY, *steps]:
        archive.call(step)
    as_before_the_notes(archive)

    assert reads_files(forget_users(archive, 6))
    assert not reads_files(forget_users(archive, 8))
    forget_users(archive, 7)

    assert traced(archive) == {3}


@pytest.mark.slow
def test_files_that_were_away_for_that_reading_are_read_once_they_are_back(archive):
    deliver(archive, "sbg", hour(0), [tweet(1), tweet(2)])
    path = deliver(archive, "cga", hour(0), [tweet(1, user_id=7)])
    archive.call(RUN_DAY)
    as_before_the_notes(archive)
    away = path.rename(archive.folder / path.name)

    assert reads_files(forget_users(archive, 7))
    assert not reads_files(forget_users(archive, 8))
    away.rename(path)
    forget_users(archive, 9)

    assert traced(archive) == {2}


@pytest.mark.slow
@pytest.mark.parametrize("has_notes", [True, False])
def test_subset_copies_nothing_of_a_user_whose_retired_files_were_away(archive, has_notes):
    archive.call("UPDATE settings SET export_format = 'off'")
    path = deliver(archive, "sbg", hour(0), [tweet(1, "secret", user_id=7), tweet(2)])
    archive.call(RUN_DAY)
    archive.call(RETIRE)
    if not has_notes:
        as_before_the_notes(archive)
    away = path.rename(archive.folder / path.name)
    notices = forget_users(archive, 7)
    away.rename(path)
    (ids := archive.folder / "ids.txt").write_text(f"{tweet_id(1)}\n")
    subset = ("subset", ids, archive.folder / "subset")

    assert ("forget the users again" in str(notices)) != has_notes
    if not has_notes:
        assert "reprocess_hour" in archive.cli(*subset, check=False).stderr
        archive.call("CALL reprocess_hour(%s)", hour(0))
    assert "In no loaded file" in archive.cli(*subset, check=False).stdout
    assert list(subset[2].glob("*/*")) == []


def test_indexed_and_retired_months_share_one_task(archive):
    months = [datetime(2020, month, 11) for month in (8, 9, 10, 11)]
    for at in months:
        deliver(archive, "sbg", at, [tweet(1, "secret", at, user_id=7), tweet(2, at=at)])
    for step in ["CALL run_range()", "CALL index_months()", RETIRE]:
        archive.call(step)
    archive.call("DROP INDEX final_db_2020_11_by_user")

    notices = forget_users(archive, 7)

    searches = [notice.split()[-2] for notice in notices if "searched final_db" in notice]
    assert searches == ["2020-08", "2020-11"]
    assert exports_with(archive, "secret") == []


def test_an_export_that_is_set_aside_after_the_search_is_filtered_too(archive):
    deliver(archive, "sbg", hour(0), [tweet(1, "secret", user_id=7), tweet(2)])
    archive.call(RUN_DAY)
    rows = (archive.output / "2020_09_11_00.csv").read_bytes()
    archive.call("SELECT _ask_to_forget(NULL, '{7}')")
    cursor = archive.connect().cursor()
    job = open_job(cursor, "forget")
    advance(cursor, job, "_queue_file_search")  # The folder has been listed.
    (archive.output / "2020_09_11_05.csv.stale").write_bytes(rows)
    archive.call("CALL promote_hour(%s, p_reprocess => TRUE)", hour(0))

    cursor.execute("CALL _run_job(%s)", [job])

    assert exports_with(archive, "secret") == []
