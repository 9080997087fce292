"""The metrics go on counting a retired month, whatever happens to it."""

import pytest

import reference
from support.deliveries import deliver, hour, tweet, tweet_id, tweets
from support.interference import Call, halted_before_logging
from support.metrics import assert_metrics_count
from support.outcomes import exports
from support.retirement import LAST_HOUR, LAST_SECOND, OCTOBER, RESTORE, RETIRE

REFRESH = "CALL refresh_metrics()"
RECOUNT = "CALL refresh_metrics(TRUE)"


@pytest.fixture
def counted(loaded):
    """The last second of September has a tweet with an id of October, and the other way round."""
    crossed = [
        tweet(20, at=OCTOBER, tweet_date=LAST_SECOND, user_id=8),
        tweet(21, at=LAST_SECOND, tweet_date=OCTOBER, user_id=9),
    ]
    deliver(loaded, "sbg", OCTOBER, crossed)
    loaded.call("CALL run_range()")
    loaded.call(REFRESH)
    loaded.call(RETIRE)
    return loaded


def assert_exact(archive, without=()):
    rows = reference.expected_from(archive.data).final_db
    assert_metrics_count(archive, [row for row in rows if row["message_id"] not in without])


def test_through_recounts_late_files_and_the_restore(counted):
    counted.call(RECOUNT)
    assert_exact(counted)

    deliver(counted, "sbg", hour(0), [tweet(2, place="Linz"), tweet(9, user_name="late")])
    deliver(counted, "cga", LAST_HOUR, [tweet(22, at=OCTOBER, tweet_date=LAST_SECOND)])
    counted.call("CALL reprocess('2020-09-01', '2020-09-30')")
    for statement in REFRESH, RECOUNT, RESTORE:
        counted.call(statement)
        counted.call(REFRESH)
        assert_exact(counted)


def test_a_first_refresh_counts_it_from_the_files(retired):
    retired.call("CALL refresh_metrics(FALSE, 2)")
    assert_exact(retired)


def test_a_recount_needs_no_file_of_it(retired):
    retired.call(REFRESH)
    rows = reference.expected_from(retired.data).final_db
    for path in retired.data.glob("*/*2020_*9_*"):
        path.unlink()
    retired.call(RECOUNT)
    assert_metrics_count(retired, rows)


@pytest.mark.slow
def test_an_hour_keeps_its_counts_while_a_file_is_away(counted):
    before = counted.rows("TABLE hourly_counts ORDER BY 1, 2, 3")
    deliver(counted, "sbg", hour(1), tweets([9]))
    counted.call("CALL run_range()")
    path = counted.data / "sbg/2020_9_11_00.csv.gz"
    away = path.rename(counted.folder / path.name)

    assert "until the files of 2020-09-11 00:00" in counted.call(REFRESH)[0]
    assert counted.rows("TABLE hourly_counts ORDER BY 1, 2, 3") == before
    assert not counted.value("SELECT is_current FROM metrics_status")
    away.rename(path)
    counted.call(REFRESH)
    assert_exact(counted)


@pytest.mark.slow
def test_an_unfinished_restore_takes_nothing_from_them(counted):
    before = counted.rows("TABLE hourly_counts ORDER BY 1, 2, 3")
    with halted_before_logging(counted, hour(0)):
        restoring = Call(counted, RESTORE).wait_until_blocked()
        restoring.connection.cancel()
        assert restoring.error()
    counted.call(RECOUNT)
    assert counted.rows("TABLE hourly_counts ORDER BY 1, 2, 3") == before
    counted.call(RESTORE)
    counted.call(REFRESH)
    assert_exact(counted)


@pytest.mark.slow
def test_forgotten_tweets_leave_them_and_stay_away_at_the_restore(counted):
    gone = [tweet_id(1), tweet_id(3), tweet_id(21, LAST_SECOND)]
    counted.call("CALL forget_tweets(%s)", gone[:1])
    counted.call("CALL forget_users('{7, 9}')")
    gone.append(tweet_id(2))  # Its losing copy is by user 7.
    assert_exact(counted, without=gone)
    assert not any(str(each).encode() in b"".join(exports(counted).values()) for each in gone)

    counted.call(RESTORE)
    counted.call(REFRESH)
    assert_exact(counted, without=gone)
    assert counted.value("SELECT count(*) FROM final_db_2020_09") == 2
