"""The server stops at once in the middle of upkeep. Nothing is lost, and the next call ends it."""

import os
import shutil
from contextlib import closing, contextmanager

import pytest

from support.deliveries import deliver, file_name, hour, tweet, tweet_id
from support.forgetting import assert_settled, exports_with, forgetting_alerts, readable_with
from support.interference import Call, halted_at_opening, wait_until_blocking
from support.outcomes import RUN_DAY, assert_as_if_freshly_loaded, exports, lasting, texts
from support.retirement import LAST_HOUR, RESTORE, RETIRE, events, load_september, missing

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("jobs", [1, 2])]

USER = 700100200300
FORGET_TWEETS = f"CALL forget_tweets('{{{tweet_id(1)}}}')"
FORGET_USERS = f"CALL forget_users('{{{USER}}}')"


@contextmanager
def halted_by(archive, sql, *params):
    """Like `halted_at_opening`, for whoever needs a lock that this statement takes."""
    with closing(archive.connect()) as holder:
        holder.cursor().execute(f"BEGIN; {sql}", params)
        yield lambda: wait_until_blocking(archive, holder)


def crash(archive, sql, jobs, halt):
    archive.call("UPDATE settings SET jobs = %s", jobs)
    with halt as wait_until_halted:
        call = Call(archive, sql)
        wait_until_halted()
        archive.server.stop("immediate")
        archive.server.start()
    assert call.error()
    archive.disconnect()


def halted_in_a_search(archive):
    """An export with another mtime than its merge gave it is searched for the user."""
    export = archive.output / "2020_09_11_01.csv"
    os.utime(export, (0, 0))
    return halted_at_opening(export)


HALTS = {
    "searching": halted_in_a_search,
    "erasing": lambda a: halted_by(a, "SELECT FROM _files FOR SHARE"),
    "filtering": lambda a: halted_at_opening(a.output / "2020_09_11_01.csv"),
    "counting": lambda a: halted_by(a, "LOCK TABLE hourly_counts IN SHARE MODE"),
}


@pytest.mark.parametrize(
    ("sql", "point"),
    [
        (FORGET_TWEETS, "erasing"),
        (FORGET_TWEETS, "filtering"),
        (FORGET_USERS, "searching"),
        (FORGET_USERS, "counting"),
    ],
    ids=["tweets-erasing", "tweets-filtering", "users-searching", "users-counting"],
)
def test_the_next_run_ends_the_forgetting(archive, jobs, sql, point):
    secret = tweet(1, "secret", user_id=USER, user_name="secret name", place="secret place")
    for number in range(3):
        deliver(archive, "sbg", hour(number), [secret, tweet(2 + number)])
    archive.call(RUN_DAY)
    archive.call("CALL refresh_metrics()")
    logged = "SELECT state, removed FROM history WHERE action = 'forget' ORDER BY entry"

    crash(archive, sql, jobs, HALTS[point](archive))

    assert forgetting_alerts(archive)
    assert archive.rows(logged) == [("started", None)]

    archive.call("CALL run_day('2021-01-01')")

    assert archive.rows(logged) == [("started", None), ("done", 1)]
    assert texts(archive).keys() == {2, 3, 4}
    assert exports_with(archive, "secret") == readable_with(archive, "secret") == []
    assert len(exports(archive)) == 3
    assert_settled(archive)


@pytest.mark.parametrize("point", ["checking", "dropping"])
def test_a_month_stays_whole_until_it_is_retired(archive, jobs, point):
    load_september(archive)
    before = lasting(archive)
    if point == "checking":
        halt = halted_at_opening(archive.data / file_name("sbg", LAST_HOUR))
    else:  # The partition is dropped by then, but that is not committed.
        halt = halted_by(archive, "LOCK TABLE _retired_buckets IN SHARE MODE")

    crash(archive, RETIRE, jobs, halt)

    assert (lasting(archive), missing(archive), events(archive)) == (before, {}, [])
    archive.call(RETIRE)
    assert missing(archive) == {"2020-09": "retired"}
    assert_settled(archive)


def test_a_restore_goes_on_where_it_was(archive, jobs):
    load_september(archive)
    archive.call(RETIRE)
    halt = halted_by(archive, "SELECT FROM _hours WHERE hour = %s FOR UPDATE", LAST_HOUR)

    crash(archive, RESTORE, jobs, halt)

    assert missing(archive) == {"2020-09": "partly restored"}
    assert events(archive)[-1] == ("restore", "started")
    archive.call(RESTORE)
    assert (missing(archive), events(archive)[-1]) == ({}, ("restore", "done"))
    assert_as_if_freshly_loaded(archive)
    assert_settled(archive)


def test_a_copied_folder_is_still_only_hashed(archive, jobs):
    for number in range(1, 511):  # Two tasks' worth.
        name = f"cga/part{number:03}_2020_09_11_00.csv"
        deliver(archive, "cga", hour(0), [tweet(number)], name)
    archive.call(RUN_DAY)
    copy = shutil.copytree(archive.data, archive.folder / "copy", copy_function=shutil.copy)
    archive.call("UPDATE settings SET data_dir = %s", str(copy))
    merged = archive.rows("SELECT * FROM _hours")

    crash(archive, RUN_DAY, jobs, halted_at_opening(copy / name))

    archive.call(RUN_DAY)
    assert archive.rows("SELECT * FROM _hours") == merged
    assert archive.rows("SELECT * FROM pending_hours()") == []
    assert_as_if_freshly_loaded(archive)
