"""What promoting an hour asks of final_db follows the hour's rows, and not the archive."""

from datetime import timedelta

from support.deliveries import deliver, hour, tweet, tweet_id, tweets
from support.outcomes import RUN_DAY, assert_as_if_freshly_loaded


def test_scattered_ids_take_a_statement_a_month(archive):
    scattered = [tweet(1, at=hour(0) - timedelta(hours=number)) for number in range(1, 2000)]
    close = tweets(range(3000))
    deliver(archive, "sbg", hour(0), scattered + close)
    archive.call(RUN_DAY)

    def portions(records):
        query = "SELECT is_dense, count(*), sum(cardinality(ids)) FROM _id_portions(%s) GROUP BY 1"
        return sorted(archive.rows(query, [each["message_id"] for each in records]))

    assert portions(scattered + close) == [(False, 4, 1999), (True, 1, 3000)]
    # A few among many are looked up, however close they lie.
    assert portions(close[:200]) == [(False, 1, 200)]
    wanted = [tweet_id(number) for number in range(0, 4000, 2)]
    assert archive.value("SELECT count(*) FROM _stored_rows(%s)", wanted) == 1500

    deliver(archive, "cga", hour(1), scattered + close)
    deliver(archive, "sbg", hour(0), scattered[::2] + close[::2])
    archive.call("CALL reprocess(%s)", hour(0).date())
    assert_as_if_freshly_loaded(archive)


def test_a_new_hour_wins_many_tweets_among_others_of_its_own(archive):
    deliver(archive, "cga", hour(-5), tweets(range(0, 400, 2), "from CGA"))
    deliver(archive, "sbg", hour(0), tweets(range(400)))

    archive.call("CALL run_range(p_jobs => 1)")

    assert archive.rows("SELECT added, changed FROM hour_status ORDER BY hour")[1] == (200, 200)
    assert_as_if_freshly_loaded(archive)
