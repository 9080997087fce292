"""verify names what differs from the files, and reprocess mends it."""

import json
from contextlib import closing

import pytest
from psycopg2.errors import DuplicateTable

from support.deliveries import DAY, deliver, hour, tweet, tweet_id, tweets
from support.interference import Call
from support.tweets import insert_tweets

EXPORT = "2020_09_11_00.csv"


@pytest.fixture
def loaded(archive):
    deliver(archive, "sbg", hour(0), [*tweets([1, 2, 3]), b"torn\n"])
    deliver(archive, "cga", hour(1), tweets([3, 4], "from cga"))
    archive.call("CALL run_range()")
    return archive


def findings(archive):
    return sorted(archive.rows("SELECT problem, subject FROM verify()"))


def test_a_sound_archive_has_no_findings(loaded):
    result = json.loads(loaded.cli("verify", "--json").stdout)
    assert result == {"hours": 2, "problems": 0, "findings": []}


@pytest.mark.slow
def test_rows_are_named_and_mended(loaded):
    before = loaded.rows("TABLE final_db ORDER BY 1")
    loaded.call("DELETE FROM final_db WHERE message_id = %s", tweet_id(1))
    loaded.call("UPDATE final_db SET tags = 'x', gps = NULL WHERE message_id = %s", tweet_id(3))
    stray = tweet_id(9, hour(7))  # in an hour without files
    loaded.call("INSERT INTO final_db (message_id) VALUES (%s)", stray)

    result = loaded.cli("verify", check=False)

    assert result.returncode == 1
    assert "it differs from its file in tags, gps" in result.stdout
    assert findings(loaded) == [
        ("altered row", str(tweet_id(3))),
        ("extra row", str(stray)),
        ("missing row", str(tweet_id(1))),
    ]
    totals = "SELECT sum(added), sum(changed), sum(removed) FROM preview_reprocess(%s)"
    assert loaded.rows(totals, DAY) == [(1, 1, 1)]
    loaded.call("CALL reprocess(%s)", DAY)
    assert loaded.rows("TABLE final_db ORDER BY 1") == before
    assert findings(loaded) == []


@pytest.mark.slow
def test_exports_are_named_and_mended(loaded):
    altered, missing = loaded.output / EXPORT, loaded.output / "2020_09_11_01.csv"
    extra = loaded.output / "2020_09_11_09.csv"
    before = altered.read_bytes(), missing.read_bytes()
    altered.write_bytes(before[0].replace(b"hello", b"hallo"))
    missing.rename(extra)

    assert findings(loaded) == [
        ("altered export", str(altered)),
        ("extra export", str(extra)),
        ("missing export", str(missing)),
    ]
    loaded.call("CALL reprocess(%s)", DAY)
    assert (altered.read_bytes(), missing.read_bytes()) == before
    assert extra.with_suffix(".csv.extra").read_bytes() == before[1]
    assert findings(loaded) == []


@pytest.mark.slow
def test_a_long_export_that_differs_at_once_is_named_and_so_is_a_second_one(archive):
    deliver(archive, "cga", hour(0), tweets(range(500), "long " * 500))
    archive.call("CALL run_range()")
    export, second = archive.output / EXPORT, archive.output / f"{EXPORT}.gz"
    second.touch()
    assert findings(archive) == [("altered export", str(second))]
    second.unlink()
    export.write_bytes(export.read_bytes().upper())
    assert findings(archive) == [("altered export", str(export))]


@pytest.mark.slow
def test_jobs_that_meet_at_an_extra_export_all_succeed(loaded):
    for number in range(2, 24):
        (loaded.output / f"2020_09_11_{number:02}.csv").write_text("theirs")
    calls = [Call(loaded, f"CALL reprocess('{DAY}')") for _ in range(4)]

    assert [call.error() for call in calls] == [None] * 4
    assert len(list(loaded.output.glob("*.extra"))) == 22


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fate", "problems"),
    [("loaded", []), ("left", [("not loaded",)]), ("moved away", [("not checked",)])],
)
def test_a_delivery_during_the_check_is_not_taken_for_damage(loaded, fate, problems):
    with closing(loaded.connect()) as obstacle:
        # The check stops after it has listed the files, and before it reads one.
        obstacle.cursor().execute("BEGIN; LOCK TABLE _findings")
        check = Call(loaded, "CREATE TABLE public.found AS SELECT * FROM verify()")
        check.wait_until_blocked()
        path = deliver(loaded, "cga", hour(1), tweets([3, 4, 5], "edited"))
        if fate == "loaded":
            deliver(loaded, "sbg", hour(1), [tweet(6)])
            loaded.call("CALL promote_hour(%s)", hour(1))
        elif fate == "moved away":
            path.replace(path.with_name(".keep"))

    assert check.error() is None
    assert loaded.rows("SELECT problem FROM public.found") == problems


@pytest.mark.slow
def test_gzipped_exports_are_checked_too(loaded):
    loaded.call("UPDATE settings SET export_format = 'csv.gz'")
    loaded.call("CALL reprocess_hour(%s)", hour(0))
    assert findings(loaded) == []

    export = loaded.output / f"{EXPORT}.gz"
    export.write_bytes(export.read_bytes()[:-9])
    assert findings(loaded) == [("altered export", str(export))]


@pytest.mark.slow
@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE _files SET read = read + 1, kept = kept + 1 WHERE feed = 'sbg'",
        "DELETE FROM _bad_records",
        "UPDATE _file_ids SET ids = ids || ids[1] WHERE cardinality(ids) = 3",
    ],
)
def test_logs_are_named_and_mended(loaded, damage):
    loaded.call(damage)
    assert findings(loaded) == [("altered log", "sbg/2020_9_11_00.csv.gz")]
    loaded.call("CALL reprocess(%s)", DAY)
    assert findings(loaded) == []


@pytest.mark.slow
def test_a_file_that_was_moved_away_is_not_checked_and_no_problem(loaded):
    (loaded.data / "sbg/2020_9_11_00.csv.gz").replace(loaded.data / "sbg/.keep")
    assert findings(loaded) == [("not checked", "sbg/2020_9_11_00.csv.gz")]
    assert "Not checked: 1" in loaded.cli("verify").stdout


@pytest.mark.slow
def test_a_range_covers_its_days_alone_and_all_of_them(loaded):
    late = hour(24 * 50)
    deliver(loaded, "sbg", late, [tweet(5, at=late)])
    loaded.call("CALL run_range()")
    deliver(loaded, "sbg", hour(24 * 25), [tweet(6)])

    assert loaded.cli("verify", "--from", DAY, "--to", DAY).returncode == 0
    result = json.loads(loaded.cli("verify", "--json", check=False).stdout)
    assert [(f["problem"], f["subject"]) for f in result["findings"]] == [
        ("not loaded", "sbg/2020_10_06_00.csv.gz")
    ]
    assert result["hours"] == 4


@pytest.mark.slow
def test_a_changed_file_is_left_to_an_ordinary_run_which_removes_nothing(loaded):
    deliver(loaded, "sbg", hour(0), [])
    hint = loaded.cli("verify", check=False).stderr
    assert f"`geotweets backfill --from {DAY} --to {DAY}`" in hint
    assert "reprocess" not in hint


@pytest.mark.slow
def test_several_jobs_find_what_one_connection_finds(loaded, new_role):
    for number in range(2, 6):
        deliver(loaded, "sbg", hour(number), tweets([1, 2], at=hour(number)))
    loaded.call("CALL run_range()")
    loaded.call("DELETE FROM final_db WHERE message_id = %s", tweet_id(1, hour(2)))
    loaded.call("UPDATE final_db SET tags = 'x' WHERE message_id = %s", tweet_id(2, hour(5)))
    strays = [hour(3), hour(9), hour(24 * 40)]
    insert_tweets(loaded, [{"message_id": tweet_id(9, at)} for at in strays])
    (loaded.output / "2020_09_11_04.csv").rename(loaded.output / "2020_09_11_11.csv")
    (loaded.data / "sbg/2020_9_11_00.csv.gz").unlink()
    operator = loaded.connect(new_role("geotweets_operator")).cursor()

    for function, procedure, table, rows in [
        ("verify()", "run_verify(p_jobs => 3)", "verify_findings", 8),
        (f"preview_reprocess('{DAY}')", f"run_preview('{DAY}', NULL, 3)", "preview_findings", 7),
    ] * 2:
        operator.execute(f"CALL {procedure}")
        operator.execute(f"TABLE {table}")
        assert operator.fetchall() == loaded.rows(f"SELECT * FROM {function}")
        assert operator.rowcount == rows
    assert loaded.rows("TABLE _jobs") == loaded.rows("TABLE _findings") == []
    assert json.loads(loaded.cli("verify", "-j", 2, "--json", check=False).stdout)["hours"] == 6


def test_a_table_of_the_callers_is_not_replaced_by_findings(loaded):
    loaded.call("CREATE TEMP TABLE verify_findings AS SELECT 'mine'")
    with pytest.raises(DuplicateTable, match="geotweets needs the name"):
        loaded.call("CALL run_verify()")
    assert loaded.value("TABLE verify_findings") == "mine"


@pytest.mark.slow
def test_warnings_reach_a_log_and_progress_does_not(loaded):
    loaded.call("""
        CREATE FUNCTION public.warn() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            RAISE WARNING 'of one line';
            RAISE NOTICE E'of two\\nlines';
            RETURN NULL;
        END $$;
        CREATE TRIGGER warn AFTER INSERT ON _findings EXECUTE FUNCTION public.warn()
    """)
    assert set(loaded.cli("verify", "-j", 2).stderr.splitlines()) == {"of one line"}
