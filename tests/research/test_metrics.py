"""refresh_metrics: whatever happened to the archive, the metrics equal a count from scratch."""

import itertools
import os
import random
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta

import psycopg2
import pytest

from support.interference import Call, wait_until_blocking
from support.tweets import id_at, insert_tweets, tweet_at

PROFILE = "user_name, user_location, followers, friends, user_favorites, status, user_lang"
FROM_SCRATCH = {
    "users": f"""
        SELECT DISTINCT ON (user_id)
            user_id, count(*) OVER same, min(created_at) OVER same, created_at, {PROFILE}
        FROM tweets WHERE user_id IS NOT NULL
        WINDOW same AS (PARTITION BY user_id)
        ORDER BY user_id, tweet_date DESC, message_id DESC
    """,
    "hourly_counts": """
        SELECT hour, tweet_lang, CASE data_source WHEN '{2}' THEN 'cga' ELSE 'sbg' END, gps,
            count(*)
        FROM tweets GROUP BY 1, 2, 3, 4
    """,
    "place_weekly": """
        SELECT week, place, count(*) FROM tweets WHERE place IS NOT NULL GROUP BY 1, 2
    """,
}
COLUMNS = (
    "message_id,tweet_date,user_id,user_name,followers,place,tweet_lang,latitude,longitude,"
    "tweet_text\n"
)
# Either side of a Monday's midnight.
HOURS = ["2020-09-13 22", "2020-09-13 23", "2020-09-14 00", "2020-09-14 01"]
_versions = itertools.count(1)


def deliver(archive, feed, hour, *tweets):
    """Each tweet is its serial number, time and user, and perhaps a name and a place."""
    path = archive.data / feed / f"{hour.replace('-', '_').replace(' ', '_')}.csv"
    lines = []
    for serial, time, user, *rest in tweets:
        name, place = rest or ("name", "Graz")
        message_id = id_at(f"{HOURS[serial % 4]}:30", serial)
        lines.append(f"{message_id},{time}:00,{user},{name},{len(name)},{place},de,47,15,hi\n")
    path.write_text(COLUMNS + "".join(lines))
    os.utime(path, (0, next(_versions)))


def assert_exact(archive):
    for table, query in FROM_SCRATCH.items():
        kept, counted = archive.rows(f"TABLE {table}"), archive.rows(query)
        assert sorted(kept, key=repr) == sorted(counted, key=repr), table
    assert archive.value("SELECT is_current FROM metrics_status")


def load_and_refresh(archive, call="CALL run_range()"):
    archive.call(call)
    archive.call("CALL refresh_metrics()")
    assert_exact(archive)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_any_history_of_deliveries_and_reprocessing(archive, seed):
    rng = random.Random(seed)

    def some_tweet(serial):
        time = f"{HOURS[serial % 4 if rng.random() < 0.8 else rng.randrange(4)]}:30"
        user = rng.choice([serial % 7] * 4 + [rng.randrange(7), ""])
        return serial, time, user, "n" * rng.randint(1, 9), rng.choice(["Graz", "Linz", ""])

    for _ in range(12):
        for _ in range(rng.randint(1, 2)):
            hour = rng.choice(HOURS)
            tweets = map(some_tweet, rng.sample(range(24), rng.choice([0, 2, 6])))
            deliver(archive, rng.choice(["sbg", "cga"]), hour, *tweets)
            archive.call("CALL reprocess_hour(%s)", f"{hour}:00")
        load_and_refresh(archive)
    assert archive.value("SELECT count(*) FROM users")


def test_a_salzburg_copy_replacing_cgas_recounts_only_its_hour(archive):
    tweets = [(serial, f"{hour}:30", 7) for serial, hour in enumerate(HOURS)]
    deliver(archive, "cga", HOURS[0], *tweets)
    load_and_refresh(archive)
    versions = "SELECT hour, xmin::text FROM _counted_users"
    before = set(archive.rows(versions))

    deliver(archive, "sbg", HOURS[3], (*tweets[3], "renamed", "Linz"))
    archive.call("CALL run_range()")
    assert not archive.value("SELECT is_current FROM metrics_status")
    load_and_refresh(archive)
    assert [f"{hour:%F %H}" for hour, _ in before - set(archive.rows(versions))] == [HOURS[3]]
    assert archive.rows("SELECT user_name, tweets FROM users") == [("renamed", 4)]


def test_a_user_falls_back_on_the_tweets_that_remain(archive):
    for serial, hour in enumerate(HOURS):
        deliver(archive, "sbg", hour, (serial, f"{hour}:30", 7, f"name{serial}", "Graz"))
    load_and_refresh(archive)
    deliver(archive, "sbg", HOURS[0])
    deliver(archive, "sbg", HOURS[3])
    load_and_refresh(archive, "CALL reprocess('2020-09-13', '2020-09-14')")
    assert archive.rows("SELECT user_name, tweets FROM users") == [("name2", 2)]


@pytest.mark.parametrize("days", [0.5, 20, 200, 2000])
def test_the_tweets_that_remain_are_found_however_far_they_are(archive, days):
    times = [datetime(2011, 1, 1) + timedelta(days * n / 2) for n in range(5)]
    others = [tweet_at(str(times[0] + timedelta(hours=1)), user_id="8")]
    insert_tweets(archive, [tweet_at(str(at), user_id="7", user_name=str(at)) for at in times])
    insert_tweets(archive, others)
    archive.call("CALL refresh_metrics()")

    for gone in ([times[4]], [times[0], times[3]]):
        archive.call("CALL forget_tweets(%s)", [id_at(str(at)) for at in gone])
        assert_exact(archive)
    assert archive.rows("SELECT first_seen, last_seen FROM users WHERE user_id = '7'") == [
        (times[1], times[2])
    ]


def test_the_first_refresh_waits_for_a_running_hour_and_later_ones_for_nobody(archive):
    loader, refresher = archive.connect().cursor(), archive.connect().cursor()

    def begin_hour(serial):
        deliver(archive, "sbg", HOURS[serial], (serial, f"{HOURS[serial]}:30", 7))
        loader.execute("BEGIN")
        loader.execute("CALL promote_hour(%s)", [f"{HOURS[serial]}:00"])

    begin_hour(0)
    with ThreadPoolExecutor(1) as pool:
        refresh = pool.submit(refresher.execute, "CALL refresh_metrics()")
        wait_until_blocking(archive, loader.connection)
        loader.execute("COMMIT")
        refresh.result()
    assert_exact(archive)

    begin_hour(1)
    loader.execute("SELECT FROM users, hourly_counts, place_weekly")
    refresher.execute("SET lock_timeout = '5s'")
    refresher.execute("CALL refresh_metrics(p_recount => TRUE)")
    loader.execute("COMMIT")
    load_and_refresh(archive)
    assert archive.value("SELECT tweets FROM users") == 2


@pytest.mark.slow
def test_two_refreshes_beside_a_loader(archive):
    archive.cli("sample", archive.data, "--hours", "8", "--rows", "300")
    loader = archive.connect().cursor()

    def refresh_until(done):
        cursor = archive.connect().cursor()
        cursor.execute("SET default_transaction_isolation = serializable")
        while not done():
            cursor.execute("CALL refresh_metrics()")

    with ThreadPoolExecutor(3) as pool:
        load = pool.submit(loader.execute, "CALL run_range()")
        for job in [load, *(pool.submit(refresh_until, load.done) for _ in range(2))]:
            job.result()
    load_and_refresh(archive)


def fill_hours(archive, hours=900):
    """Enough hours for several tasks, all with the same few users and places."""
    archive.call("SET ROLE geotweets_owner")
    archive.call(
        "SELECT _ensure_partitions(ARRAY[first_id_at('2020-09-01'), first_id_at('2020-10-01')])"
    )
    archive.call(
        """
        INSERT INTO final_db (message_id, tweet_date, user_id, user_name, place)
        SELECT first_id_at(at) + n, as_epoch(at), abs(hashint4(n)) %% 300, n, n %% 11
        FROM generate_series(0, %s * 4 - 1) AS n,
            LATERAL (SELECT timestamp '2020-09-01' + n / 2 * interval '30 minutes') AS t (at)
        """,
        hours,
    )
    archive.call("RESET ROLE")


@pytest.mark.slow
@pytest.mark.parametrize("jobs", [1, 4])
def test_the_tables_are_the_same_for_any_number_of_jobs(archive, jobs):
    fill_hours(archive)
    assert len(archive.call("CALL refresh_metrics(p_jobs => %s)", jobs)) > 4
    assert_exact(archive)

    for seed in range(3):
        # Users lose first and latest tweets, in hours that share a task with others of theirs.
        archive.call(
            """
            WITH gone AS (
                DELETE FROM final_db WHERE hashint8(message_id + %s) %% 3 = 0 RETURNING tweet_date
            )
            INSERT INTO _stale_hours SELECT date_trunc('hour', epoch_time(tweet_date)) FROM gone
            """,
            seed,
        )
        archive.call("CALL refresh_metrics(p_jobs => %s)", jobs)
        assert_exact(archive)


def test_recounts_with_several_jobs_each_run_side_by_side(archive):
    fill_hours(archive)
    calls = [Call(archive, "CALL refresh_metrics(TRUE, p_jobs => 2)") for _ in range(3)]
    assert [call.error() for call in calls] == [None] * 3
    assert_exact(archive)


def test_an_interrupted_refresh_resumes(archive):
    fill_hours(archive)
    archive.call("ALTER TABLE hourly_counts ADD CONSTRAINT trap CHECK (hour < '2020-10-01')")
    with pytest.raises(psycopg2.errors.CheckViolation):
        archive.call("CALL refresh_metrics()")
    assert archive.rows("TABLE metrics_status") == [(None, False)]
    counted = "SELECT (SELECT sum(tweets) FROM users), (SELECT sum(tweets) FROM hourly_counts)"
    [(by_user, by_hour)] = archive.rows(counted)
    assert 0 < by_user == by_hour < 3600
    archive.call("ALTER TABLE hourly_counts DROP CONSTRAINT trap")
    load_and_refresh(archive)


def test_a_recount_writes_no_user_that_is_as_it_was(archive):
    fill_hours(archive, hours=50)
    archive.call("CALL refresh_metrics()")
    versions = "SELECT user_id, xmin::text FROM users ORDER BY 1"
    before = archive.rows(versions)
    archive.call("CALL refresh_metrics(p_recount => TRUE)")
    assert archive.rows(versions) == before


def test_a_recount_takes_in_changes_made_by_hand(archive):
    insert_tweets(archive, [tweet_at("2020-01-01", user_id="1"), tweet_at("2021-01-01")])
    load_and_refresh(archive)
    archive.call("DELETE FROM final_db WHERE user_id = '1'")
    archive.call("CALL refresh_metrics(p_recount => TRUE)")
    assert_exact(archive)


def test_a_place_too_long_for_an_index_is_cut(archive):
    noise = random.Random(1).randbytes(5000).hex()
    insert_tweets(archive, [tweet_at("2020-09-11", place=noise, user_id=noise)])
    archive.call("CALL refresh_metrics()")
    assert archive.rows("SELECT place, user_id FROM place_weekly, users") == [(noise[:500],) * 2]


def test_an_operator_refreshes_and_a_reader_only_reads(archive, new_role):
    insert_tweets(archive, [tweet_at("2020-09-11", user_id="1", place="Graz")])
    operator = archive.connect(new_role("geotweets_operator")).cursor()
    operator.execute("SET search_path = ''")
    operator.execute("DO $$ BEGIN COMMIT; CALL geotweets.refresh_metrics(); END $$")
    reader = archive.connect(new_role("geotweets_reader")).cursor()
    reader.execute("SELECT count(*) FROM users, hourly_counts, place_weekly, metrics_status")
    assert reader.fetchone() == (1,)
    with pytest.raises(psycopg2.errors.InsufficientPrivilege):
        reader.execute("CALL refresh_metrics()")
