"""A retired month stays out of final_db until restore_month, which gives what a fresh load does."""

import shutil
from datetime import datetime

import pytest

import reference
from support.deliveries import deliver, file_name, hour, tweet, tweet_id, tweets
from support.interference import Call, halted_before_logging
from support.outcomes import assert_as_if_freshly_loaded, exports, failure, states
from support.retirement import (
    LAST_SECOND,
    OCTOBER,
    RESTORE,
    STRAY_HOUR,
    events,
    has_september,
    missing,
)


def test_runs_keep_logs_and_exports_current_and_never_refill_it(retired):
    deliver(retired, "sbg", hour(3), tweets([1, 9], "new hour"))
    deliver(retired, "sbg", hour(0), tweets([1, 2, 10], "changed"))
    deliver(retired, "sbg", OCTOBER, [tweet(6, "wins", LAST_SECOND), tweet(11, at=OCTOBER)])
    assert retired.call("CALL run_range()")[-1].endswith("but not to final_db: 2020-09")
    deliver(retired, "sbg", STRAY_HOUR, [tweet(8, at=STRAY_HOUR)])
    assert "now lacks 1 of the tweets" in failure(retired, "CALL run_range()")
    assert {row[1:] for row in retired.rows("SELECT * FROM preview_reprocess('2021-03-05')")} == {
        (0, 0, 0, None)
    }
    retired.call("CALL reprocess('2020-09-01', '2021-03-31')")

    assert not has_september(retired)
    assert retired.value("SELECT count(*) FROM final_db_2020_10") == 3
    assert exports(retired) == reference.expected_from(retired.data).exports
    assert retired.rows("SELECT * FROM verify()") == []
    retired.call(RESTORE)
    assert_as_if_freshly_loaded(retired)


def test_a_new_hour_with_retired_tweets_loads_its_others(retired):
    at = datetime(2020, 8, 31, 23)
    deliver(retired, "sbg", at, [tweet(1, at=at), tweet(9)])
    deliver(retired, "sbg", hour(700), [tweet(10), tweet(1, at=hour(700))])
    retired.call("CALL run_range()")
    loaded = {message_id for (message_id,) in retired.rows("SELECT message_id FROM final_db")}
    assert {tweet_id(1, at), tweet_id(1, hour(700))} <= loaded


@pytest.mark.slow
def test_an_import_is_refused_until_the_restore(retired):
    retired.call("CREATE TABLE public.old (LIKE final_db)")
    retired.call("INSERT INTO public.old VALUES (%s, as_epoch(%s))", tweet_id(9), hour(0))
    assert "was retired\nLoad it again: CALL" in failure(retired, "CALL import_table('public.old')")
    retired.call(RESTORE)
    retired.call("CALL import_table('public.old')")
    assert retired.value("SELECT count(*) FROM final_db_2020_09") == 6


@pytest.mark.slow
def test_it_takes_the_files_as_they_are_now_and_leaves_other_pending_hours(retired):
    deliver(retired, "sbg", hour(3), tweets([9]))
    deliver(retired, "cga", hour(0), tweets([2, 3, 10], "changed"))
    other = deliver(retired, "sbg", hour(2000), [tweet(1, at=hour(2000))])
    assert retired.call(RESTORE)[-1] == "NOTICE:  restored 2020-09"
    other.unlink()
    assert_as_if_freshly_loaded(retired)
    assert set(states(retired).values()) == {"done"}
    assert retired.call(RESTORE) == ["NOTICE:  final_db lacks nothing that was loaded of 2020-09"]


@pytest.mark.slow
@pytest.mark.parametrize("first", ["2020-09-01", "2020-10-01"])
def test_two_retired_neighbours_come_back_one_by_one(retired, first):
    retired.call("CALL retire_month('2020-10-01')")
    assert retired.rows("SELECT * FROM verify()") == []
    retired.call("CALL restore_month(%s)", first)
    [(other, state)] = missing(retired).items()
    assert (other != first[:7], state) == (True, "retired")
    retired.call("CALL restore_month(%s)", other + "-01")
    assert_as_if_freshly_loaded(retired)


def test_a_retired_tweet_dated_in_the_next_month_does_not_keep_that_from_retiring(archive):
    late = tweet(1, at=LAST_SECOND, tweet_date=OCTOBER)
    deliver(archive, "sbg", OCTOBER, [late, tweet(2, at=OCTOBER)])
    archive.call("CALL run_range()")
    archive.call("CALL retire_month('2020-09-01')")
    archive.call("CALL retire_month('2020-10-01')")
    assert missing(archive) == {"2020-09": "retired", "2020-10": "retired"}


def test_without_a_file_or_its_disk_it_stays_retired(retired):
    (retired.data / file_name("cga", OCTOBER)).unlink()
    assert "10_01_00.csv holds tweets of it, and is gone" in failure(retired, RESTORE)
    shutil.rmtree(retired.data / "cga")
    assert "Mount its disk" in failure(retired, RESTORE)
    assert missing(retired) == {"2020-09": "retired"}


@pytest.mark.slow
def test_a_file_that_lost_tweets_is_held_until_a_reprocess(retired):
    deliver(retired, "sbg", hour(0), tweets([2]))
    assert "now lacks 1 of the tweets" in failure(retired, RESTORE)
    assert missing(retired) == {"2020-09": "partly restored"}
    retired.call("CALL reprocess_hour(%s)", hour(0))
    assert missing(retired) == {}
    assert_as_if_freshly_loaded(retired)


@pytest.mark.slow
@pytest.mark.parametrize("then", [RESTORE, "CALL run_range()"])
@pytest.mark.parametrize("at", [hour(0), STRAY_HOUR], ids=["first hour", "later"])
def test_an_interrupted_restore_never_looks_complete_and_resumes(retired, at, then):
    with halted_before_logging(retired, at):
        restoring = Call(retired, RESTORE).wait_until_blocked()
        restoring.connection.cancel()
        assert restoring.error()
    assert missing(retired) == {"2020-09": "partly restored"}
    assert any("partly restored" in alert for alert in retired.value("SELECT status()")["alerts"])
    assert events(retired)[-1] == ("restore", "started")

    notices = retired.call(then)
    assert sum(" done: " in notice for notice in notices) == (1 if at == STRAY_HOUR else 4)
    retired.call("CALL run_range()")
    assert events(retired)[-2:] == [("restore", "started"), ("restore", "done")]
    assert missing(retired) == {}
    assert_as_if_freshly_loaded(retired)


@pytest.mark.slow
def test_it_waits_for_a_loader_that_still_took_the_month_for_retired(retired):
    deliver(retired, "sbg", hour(2000), [tweet(9)])
    loader = retired.connect().cursor()
    loader.execute("BEGIN; CALL promote_hour(%s)", [hour(2000)])
    restoring = Call(retired, RESTORE).wait_until_blocked()
    loader.execute("COMMIT")
    assert restoring.error() is None
    assert_as_if_freshly_loaded(retired)
