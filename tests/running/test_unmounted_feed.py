"""A feed's folder that has had files and is now empty is a disk that is not mounted."""

import json

import pytest

from support.deliveries import deliver, hour, tweet, tweets, write
from support.interference import Call
from support.outcomes import RUN_DAY, assert_as_if_freshly_loaded, failure, lasting, states

STEPS = [
    RUN_DAY,
    "CALL run_day('2021-01-01')",
    "CALL reprocess('2020-09-11')",
    *(f"CALL {step}_hour('2020-09-11 03:00')" for step in ("load", "merge", "export", "promote")),
    "CALL accept_file('cga/geo_tweets_hour_2020_09_11_03.csv')",
    "SELECT * FROM pending_hours()",
    "SELECT * FROM verify()",
    "SELECT * FROM preview_reprocess('2020-09-11')",
]
UNFINISHED = {0: "done", 1: "held", 2: "failed"}
ATTEMPTS = "SELECT * FROM history WHERE hour IS NOT NULL"


@pytest.fixture
def troubled(archive):
    deliver(archive, "sbg", hour(0), [tweet(1)])
    deliver(archive, "sbg", hour(1), tweets([2, 3]))
    archive.call(RUN_DAY)
    deliver(archive, "sbg", hour(1), [tweet(2)])
    write(archive.data / "sbg/2020_9_11_02.csv.gz", b"no gzip")
    failure(archive, RUN_DAY)
    return archive


def unmount(archive):
    disk = (archive.data / "sbg").rename(archive.folder / "disk")
    (archive.data / "sbg").mkdir()
    return disk


def test_every_step_that_lists_stops_before_it_changes_anything(troubled):
    deliver(troubled, "sbg", hour(3), [tweet(4, "sbg")])
    deliver(troubled, "cga", hour(3), [tweet(4, "cga")])
    before = lasting(troubled), troubled.rows("TABLE hour_status"), troubled.rows(ATTEMPTS)
    disk = unmount(troubled)

    for step in STEPS:
        message = failure(troubled, step)
        assert f"{troubled.data}/sbg is empty" in message and "sbg/.keep" in message
    assert before == (
        lasting(troubled),
        troubled.rows("TABLE hour_status"),
        troubled.rows(ATTEMPTS),
    )

    disk.replace(troubled.data / "sbg")
    failure(troubled, RUN_DAY)
    assert states(troubled) == UNFINISHED | {3: "done"}


@pytest.mark.slow
@pytest.mark.parametrize("folder_is", ["empty", "gone"])
def test_the_commands_and_the_monitor_say_so(archive, folder_is):
    deliver(archive, "sbg", hour(0), [tweet(1)])
    archive.call(RUN_DAY)
    unmount(archive)
    if folder_is == "gone":
        (archive.data / "sbg").rmdir()

    for command in (["backfill"], ["doctor"], ["status", "--check", "--max-age", "1000000"]):
        done = archive.cli(*command, check=False)
        assert done.returncode and f"sbg is {folder_is}" in done.stdout + done.stderr


def test_a_feed_counts_as_used_even_if_its_only_file_failed(archive):
    write(archive.data / "sbg/2020_9_11_00.csv.gz", b"no gzip")
    deliver(archive, "cga", hour(0), [tweet(1)])
    failure(archive, RUN_DAY)
    unmount(archive)

    assert "sbg is empty" in failure(archive, RUN_DAY)
    assert states(archive) == {0: "failed"}


@pytest.mark.slow
def test_with_a_keep_the_run_goes_on_and_unfinished_hours_stay_so(troubled):
    unmount(troubled)
    (troubled.data / "sbg/.keep").touch()
    deliver(troubled, "cga", hour(3), [tweet(4)])

    summary = json.loads(troubled.cli("backfill", "--json", check=False).stdout)
    assert summary["hours"] == {"done": 1, "partial": 0, "failed": 1, "held": 1}
    assert states(troubled) == UNFINISHED | {3: "done"}

    # Only a reprocess gives an hour up, and only one that has no tweets.
    assert "2020_9_11_01.csv.gz is gone" in failure(troubled, "CALL reprocess('2020-09-11')")
    assert states(troubled) == {0: "done", 1: "held", 3: "done"}


def test_a_disk_that_goes_during_the_run_ends_it(archive):
    for number in range(2):
        deliver(archive, "sbg", hour(number), [tweet(number, "sbg")])
        deliver(archive, "cga", hour(number), [tweet(number, "cga")])
    other = archive.connect().cursor()
    other.execute("BEGIN; SELECT _lock_hour(%s), _lock_hour(%s)", [hour(0), hour(1)])

    call = Call(archive, RUN_DAY).wait_until_blocked()
    disk = unmount(archive)
    other.execute("ROLLBACK")

    assert "sbg is empty" in str(call.error())
    assert states(archive) == {}
    disk.replace(archive.data / "sbg")
    archive.call(RUN_DAY)
    assert_as_if_freshly_loaded(archive)
