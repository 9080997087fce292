"""One row a tweet: Salzburg beats CGA, then the earlier hour, then the earlier path and line."""

from itertools import permutations

import pytest

from support.deliveries import deliver, file_name, hour, tweet, tweet_id, tweets
from support.outcomes import RUN_DAY, assert_as_if_freshly_loaded, texts


@pytest.mark.parametrize("order", list(permutations(range(3))), ids=str)
def test_the_winner_does_not_depend_on_the_order_of_loading(archive, order):
    ranking = [(feed, number) for feed in ("sbg", "cga") for number in range(3)]
    for rank, (feed, number) in enumerate(ranking):
        records = tweets(range(rank + 1), f"{feed} {number}") + tweets([rank], "a later line")
        deliver(archive, feed, hour(number), records)

    for number in order:
        archive.call("CALL promote_hour(%s)", hour(number))

    assert texts(archive) == {rank: f"{feed} {n}" for rank, (feed, n) in enumerate(ranking)}
    assert_as_if_freshly_loaded(archive)


def test_the_earlier_hour_wins_though_its_name_sorts_later(archive):
    september, october = hour(0), hour(30 * 24)
    deliver(archive, "sbg", september, [tweet(1, "September")])
    deliver(archive, "sbg", october, [tweet(1, "October")])

    notices = archive.call("CALL run_range()")

    assert texts(archive) == {1: "September"}
    *loaded, misnamed = notices
    assert [notice.split()[1] for notice in loaded] == ["2020-09-11", "2020-10-11"]
    assert misnamed.startswith("WARNING") and "2020_10_11_00" in misnamed


def test_a_row_is_taken_whole_from_one_record(archive):
    deliver(archive, "cga", hour(0), [tweet(1, place_id="abc")])
    archive.call(RUN_DAY)
    deliver(archive, "sbg", hour(1), [tweet(1, None, latitude=None, longitude=None, gps=None)])

    archive.call(RUN_DAY)

    query = "SELECT tweet_text, latitude, gps, place_id, data_source FROM final_db"
    assert archive.rows(query) == [(None, None, None, None, [1])]


def test_cga_has_gps_and_an_error_of_10_metres_only_with_a_position(archive):
    deliver(archive, "cga", hour(0), [tweet(1), tweet(2, latitude=None, longitude=None)])

    archive.call(RUN_DAY)

    query = "SELECT data_source, gps, spatialerror FROM final_db ORDER BY message_id"
    assert archive.rows(query) == [([2], True, 10), ([2], False, None)]


def test_every_id_finds_its_partition_and_stays_unique(archive):
    october = tweet_id(0, hour(20 * 24))
    ids = [1, 24_800_000_000, october - 1, october, 2**63 - 1]
    times = ["2006-03-21", "2010-09-17", hour(20 * 24), hour(20 * 24), "2080-07-10"]
    for number, feed in enumerate(["cga", "sbg"]):
        pairs = zip(ids, times, strict=True)
        records = [tweet(0, feed, message_id=each, tweet_date=time) for each, time in pairs]
        deliver(archive, feed, hour(number), records)

    archive.call(RUN_DAY)

    months = ["2010_11", "2010_11", "2020_09", "2020_10", "2080_07"]
    partition = "substring(tableoid::regclass::text FROM 'final_db_...._..')"  # Not its shard.
    query = f"SELECT {partition}, tweet_text FROM final_db ORDER BY message_id"
    assert archive.rows(query) == [(f"final_db_{month}", "sbg") for month in months]


def test_trace_names_every_file_that_holds_a_tweet_and_the_winner(archive):
    for feed, number in [("cga", 0), ("sbg", 1), ("sbg", 2)]:
        deliver(archive, feed, hour(number), tweets([1, 1]))
    deliver(archive, "sbg", hour(0), [tweet(2)])
    archive.call(RUN_DAY)

    assert archive.rows("SELECT path, won FROM trace(%s)", tweet_id(1)) == [
        (file_name("sbg", hour(1)), True),
        (file_name("sbg", hour(2)), False),
        (file_name("cga", hour(0)), False),
    ]
    assert archive.rows("SELECT * FROM trace(%s)", tweet_id(3)) == []
