"""Connections share the hours. Loaders may wait for each other, but never for a reader."""

import random
import re
from contextlib import closing

import pytest
from psycopg2.errors import LockNotAvailable

from support.deliveries import deliver, file_name, hour, tweet, write
from support.interference import Call, halted_at_opening, halted_before_logging
from support.outcomes import RUN_DAY, assert_as_if_freshly_loaded, states, texts

NEXT_MONTH = hour(30 * 24)


def hours_done_by(calls):
    notices = "".join(notice for call in calls for notice in call.connection.notices)
    return sorted(re.findall(r"NOTICE:  (\S+ \S+) done", notices))


def test_connections_on_the_same_and_neighbouring_days_do_each_hour_once(archive):
    rng = random.Random(1)
    hours = [hour(number) for number in range(16, 32)]
    # The ids are shared across hours, and spread over months that have no partition yet.
    times = [hour(number * 101) for number in range(40)]
    for at in hours:
        for feed in ("sbg", "cga"):
            deliver(archive, feed, at, [tweet(1, f"{feed} {at}", t) for t in rng.sample(times, 3)])

    statements = [RUN_DAY, RUN_DAY, "CALL run_day('2020-09-12')", "CALL run_range()"]
    calls = [Call(archive, statement) for statement in statements]

    assert [call.error() for call in calls] == [None] * 4
    assert hours_done_by(calls) == [f"{at:%F %R}" for at in hours]
    assert_as_if_freshly_loaded(archive)


@pytest.mark.slow
@pytest.mark.parametrize("first_ends", ["well", "cancelled", "badly"])
def test_a_call_takes_the_free_hours_and_then_answers_for_the_busy_one(archive, first_ends):
    busy = deliver(archive, "sbg", hour(0), [tweet(1)])
    deliver(archive, "sbg", hour(1), [tweet(2)])
    if first_ends == "badly":
        write(busy, b"not gzip")

    with halted_at_opening(busy) as wait_for_feeder:
        first = Call(archive, RUN_DAY)
        wait_for_feeder()
        second = Call(archive, RUN_DAY).wait_until_blocked()
        assert states(archive) == {1: "done"}
        if first_ends == "cancelled":
            first.connection.cancel()

    if first_ends == "badly":
        assert all(file_name("sbg", hour(0)) in str(call.error()) for call in (first, second))
    else:
        assert second.error() is None
        assert (first.error() is None) == (first_ends == "well")
        assert hours_done_by([first, second]) == ["2020-09-11 00:00", "2020-09-11 01:00"]
    assert_as_if_freshly_loaded(archive)


@pytest.mark.slow
@pytest.mark.parametrize("first", [0, 1], ids=["the winner first", "the loser first"])
def test_two_hours_that_promote_one_tweet_at_once_agree_on_the_winner(archive, first):
    deliver(archive, "sbg", hour(0), [tweet(1, "winner")])
    deliver(archive, "sbg", hour(1), [tweet(1, "loser")])

    with halted_before_logging(archive, hour(first)):
        calls = [
            Call(archive, f"CALL promote_hour('{hour(number)}')").wait_until_blocked()
            for number in (first, 1 - first)
        ]

    assert [call.error() for call in calls] == [None, None]
    assert texts(archive) == {1: "winner"}


def test_a_removal_sees_the_copy_that_another_connection_is_loading(archive):
    deliver(archive, "sbg", hour(0), [tweet(1, "withdrawn")])
    archive.call(RUN_DAY)
    deliver(archive, "sbg", hour(0), [])
    deliver(archive, "cga", hour(1), [tweet(1, "successor")])

    with halted_before_logging(archive, hour(1)):
        load = Call(archive, "CALL promote_hour('2020-09-11 01:00')").wait_until_blocked()
        removal = Call(archive, "CALL reprocess_hour('2020-09-11 00:00')").wait_until_blocked()

    assert (load.error(), removal.error()) == (None, None)
    assert texts(archive) == {1: "successor"}


def test_readers_and_loaders_never_wait_for_each_other_at_a_new_month(archive, new_role):
    deliver(archive, "sbg", hour(0), [tweet(1)])
    archive.call(RUN_DAY)
    deliver(archive, "sbg", NEXT_MONTH, [tweet(1, at=NEXT_MONTH)])
    early, late = (archive.connect(new_role("geotweets_reader")).cursor() for _ in range(2))

    def look(reader):
        """Any wait is an error. The transaction stays open, and so keeps its locks."""
        reader.execute(
            "BEGIN; SET lock_timeout = 1; TABLE hour_status; TABLE file_log; TABLE rejects"
        )
        reader.execute("SELECT count(*) FROM final_db")
        return reader.fetchone()[0]

    assert look(early) == 1
    with halted_before_logging(archive, NEXT_MONTH):
        call = Call(archive, "CALL run_range()").wait_until_blocked()
        assert look(late) == 1

    assert call.error() is None
    assert look(early) == 2


@pytest.mark.parametrize("call", [f"promote_hour('{hour(2)}')", "refresh_metrics()"])
def test_a_partition_is_used_only_once_its_maker_has_let_go(archive, call):
    """A statement that began any earlier could go by a catalog cache that lacks the partition."""
    archive.call("CALL refresh_metrics()")
    deliver(archive, "sbg", hour(0), [tweet(1)])
    archive.call(RUN_DAY)
    deliver(archive, "sbg", hour(2), [tweet(2)])
    archive.connect().cursor().execute("BEGIN; LOCK TABLE final_db_2020_09")

    archive.call("SET lock_timeout = '100ms'")
    with pytest.raises(LockNotAvailable, match="function _open_partition"):
        archive.call(f"CALL {call}")


@pytest.mark.one_server("Citus refuses to reindex a partitioned table")
def test_a_reindex_waits_for_an_hour_that_has_compared_but_not_yet_written(archive):
    archive.call("CALL refresh_metrics()")
    deliver(archive, "sbg", hour(0), [tweet(1)])
    archive.call(RUN_DAY)
    deliver(archive, "sbg", hour(0), [tweet(1), tweet(2)])

    with closing(archive.connect()) as obstacle:
        obstacle.cursor().execute("BEGIN; LOCK TABLE _stale_hours")
        calls = [
            Call(archive, sql).wait_until_blocked() for sql in (RUN_DAY, "REINDEX TABLE final_db")
        ]

    assert [call.error() for call in calls] == [None, None]


@pytest.mark.slow
@pytest.mark.parametrize(
    "change",
    ["CREATE INDEX ON final_db (user_id)", "ALTER TABLE final_db ADD CHECK (message_id > 0)"],
)
def test_a_change_to_final_db_takes_its_turn_between_two_loaders(archive, change):
    deliver(archive, "sbg", hour(0), [tweet(1)])
    archive.call(RUN_DAY)
    for number in (1, 2):
        deliver(archive, "sbg", hour(number), [tweet(1, at=hour(number))])
    statements = [f"CALL promote_hour('{hour(1)}')", change, f"CALL promote_hour('{hour(2)}')"]

    with halted_before_logging(archive, hour(1)):
        calls = [Call(archive, statement).wait_until_blocked() for statement in statements]

    assert [call.error() for call in calls] == [None] * 3
