"""The tweets view, and queries by time."""

import random
from datetime import UTC, date, datetime, timedelta
from unicodedata import category, ucd_3_2_0

import pytest

from support.deliveries import deliver, tweet
from support.tweets import id_at, insert_tweets, milliseconds, tweet_at


@pytest.fixture(scope="module")
def scattered(open_archive):
    """Tweets around a month's end, many with a time that their id does not carry."""
    rng = random.Random(6)
    midnight = milliseconds("2020-10-01")
    tweets = [
        {"message_id": 20, "tweet_date": milliseconds("2006-03-21 20:50")},
        {"message_id": 21, "tweet_date": midnight},
        {"message_id": 2**63 - 1, "tweet_date": midnight - 1},
        {"message_id": id_at("2015-01-01"), "tweet_date": -1},
    ]
    for serial in range(200):
        id_time = datetime(2020, 10, 1) + timedelta(seconds=rng.randint(-200, 200))
        tweet = tweet_at(str(id_time), serial)
        tweet["tweet_date"] += rng.choice([-1, 1]) * rng.choice([0, 60_000, 60_001, 61_000, 10**10])
        tweets.append(tweet)
    with open_archive() as archive:
        insert_tweets(archive, tweets)
        yield archive, tweets


def time_of(tweet):
    return datetime(1970, 1, 1) + timedelta(milliseconds=tweet["tweet_date"])


def test_derived_times_ignore_the_callers_settings(archive, new_role):
    link = '<a href="http://x.example" rel="nofollow">Q&amp;A &lt;3</a>'
    insert_tweets(archive, [tweet_at("2021-01-03 23:59:59.999", source=link, tweet_text="#a b")])
    cursor = archive.connect(new_role("geotweets_reader")).cursor()
    cursor.execute("SET TimeZone = 'Asia/Kathmandu'; SET search_path = ''")
    cursor.execute("""
        SELECT created_at, hour, day, week, month, year, weekday, client, hashtags,
            written_at, written_at AT TIME ZONE 'America/Chicago'
        FROM geotweets.tweets_between('2021-01-03', '2021-01-04')
    """)
    times = (datetime(2021, 1, 3, 23, 59, 59, 999000), datetime(2021, 1, 3, 23))
    dates = (date(2021, 1, 3), date(2020, 12, 28), date(2021, 1, 1))
    written = (times[0].replace(tzinfo=UTC), times[0] - timedelta(hours=6))
    assert cursor.fetchall() == [(*times, *dates, 2021, 7, "Q&A <3", ["a"], *written)]


@pytest.mark.parametrize(
    ("text", "hashtags"),
    [
        ("#One, #two_2!\n#café", ["One", "two_2", "café"]),
        ("#भारत। #ฝนตก #مصر، ＃東京タワー。#서울🔥", ["भारत", "ฝนตก", "مصر", "東京タワー", "서울"]),
        ("#1 C# a#b &#39; http://x.example/#part # #️⃣", []),
        ("https://x.example/a-#b https://x.example/?q=#c (#d)", ["d"]),
        (
            "#col·legi #あ〜 #あ～ #A・B #𝐁𝐨𝐥𝐝 #𠮷 #1a",
            ["col·legi", "あ〜", "あ～", "A・B", "𝐁𝐨𝐥𝐝", "𠮷", "1a"],
        ),
        ("#２０２０ #١٢٣ #_ #1_2 #·", []),
        ("é#a 雨#b #c#d #http://x.example #e://f", []),
        ("❤️#a 🔥#b。#c-#d", ["a", "b", "c", "d"]),
        (None, []),
    ],
)
def test_hashtags(scattered, text, hashtags):
    archive, _ = scattered
    assert archive.value('SELECT _hashtags_in(%s::text COLLATE "C")', text) == hashtags


def test_a_hashtag_takes_unicodes_letters_marks_and_digits(scattered):
    archive, _ = scattered
    # Later versions of Unicode have added letters, so only those of version 3.2 count.
    kinds = {each: ucd_3_2_0.category(each) for each in map(chr, range(32, 0x10000))}
    known = [c for c, kind in kinds.items() if kind == category(c) and kind not in ("Cn", "Cs")]
    query = "SELECT c FROM unnest(%s) AS c WHERE c ~ ('[' || _hashtag_characters() || ']')"
    signs = set("_\u200c\u200d\ua67e\u05be\u05f3\u05f4～〜゛゜゠・〃\u0f0b\u0f0c·")
    assert {c for (c,) in archive.rows(query, known)} == {
        c for c in known if kinds[c][0] in "LM" or kinds[c] == "Nd" or c in signs
    }


@pytest.mark.parametrize("source", ["Twitter for iPhone", "I <3 you > all", None])
def test_a_plain_client_name_stays(scattered, source):
    archive, _ = scattered
    assert archive.value("SELECT _client_name(%s)", source) == source


def test_tweets_between_gives_exactly_the_tweets_of_the_range(scattered):
    archive, tweets = scattered
    rng = random.Random(7)
    for _ in range(150):
        start, end = (
            time_of(rng.choice(tweets)) + timedelta(microseconds=rng.choice([0, 0, -1, 1, 1000]))
            for _ in range(2)
        )
        found = archive.rows("SELECT message_id FROM tweets_between(%s, %s)", start, end)
        expected = [(t["message_id"],) for t in tweets if start <= time_of(t) < end]
        assert sorted(found) == sorted(expected)


@pytest.mark.parametrize("ends", [(None, None), ("-infinity", "infinity")])
def test_open_ends(scattered, ends):
    archive, tweets = scattered
    assert archive.value("SELECT count(*) FROM tweets_between(%s, %s)", *ends) == len(tweets)


def test_no_hour_with_tweets_is_overlooked(scattered):
    archive, tweets = scattered
    listed = {hour for (hour,) in archive.rows("SELECT _periods_with_tweets('hour', '(,)')")}
    hours = {time_of(tweet).replace(minute=0, second=0, microsecond=0) for tweet in tweets}
    assert hours <= listed
    assert len(listed - hours) < 12


@pytest.mark.one_server("the coordinator's plan shows no partition")
def test_tweets_between_reads_no_tweet_far_from_the_range(archive):
    insert_tweets(archive, [tweet_at(f"2020-{month:02}-01") for month in (8, 9, 10)])
    archive.call("""
        INSERT INTO final_db (message_id, tweet_date)
        SELECT first_id_at(t), as_epoch(t)
        FROM generate_series(timestamp '2020-08-01 00:01', '2020-10-31', '2 minutes') AS t;
        ANALYZE final_db
    """)
    [plan] = archive.value(
        "EXPLAIN (ANALYZE, FORMAT json) SELECT * FROM tweets_between('2020-09-11', '2020-09-12')"
    )

    def rows_read(node):
        own = node["Actual Rows"] + node.get("Rows Removed by Filter", 0)
        return ("Relation Name" in node) * own + sum(map(rows_read, node.get("Plans", [])))

    assert plan["Plan"]["Actual Rows"] == 720
    assert rows_read(plan["Plan"]) == 722


@pytest.mark.one_server("Citus locks every partition of a table that it reads")
def test_a_day_locks_only_its_own_month(archive, new_role):
    insert_tweets(archive, [tweet_at(f"2020-{month:02}-11") for month in range(1, 13)])
    archive.call("CALL index_months()")
    cursor = archive.connect(new_role("geotweets_reader")).cursor()
    cursor.execute("BEGIN; SELECT count(*) FROM tweets_between('2020-09-11', '2020-09-12')")
    assert cursor.fetchall() == [(1,)]
    cursor.execute("""
        SELECT DISTINCT substring(relation::regclass::text FROM 'final_db_(\\d+_\\d+)')
        FROM pg_locks WHERE pid = pg_backend_pid()
    """)
    assert set(cursor.fetchall()) == {("2020_09",), (None,)}


def test_a_prepared_query_finds_an_off_time_tweet_that_came_later(archive):
    insert_tweets(archive, [tweet_at("2020-09-11"), tweet_at("2015-01-01")])
    archive.call("PREPARE day AS SELECT count(*) FROM tweets_between('2020-09-11', '2020-09-12')")
    assert archive.value("EXECUTE day") == 1
    insert_tweets(archive, [tweet_at("2020-09-11") | {"message_id": id_at("2015-01-02")}])
    assert archive.value("EXECUTE day") == 2


@pytest.mark.slow
def test_a_query_warns_once_of_each_month_that_it_lacks(archive, new_role):
    for month in (7, 8, 9):
        deliver(archive, "sbg", datetime(2020, month, 11), [tweet(1, at=datetime(2020, month, 11))])
    archive.call("CALL run_range()")
    archive.call("CALL retire_month('2020-07-01')")
    archive.call("DROP TABLE final_db_2020_08")
    reader = archive.connect(new_role("geotweets_reader"))
    cursor = reader.cursor()
    cursor.execute("SET parallel_setup_cost = 0; SET min_parallel_table_scan_size = 0")
    retired = "final_db lacks tweets of 2020-07: its partition was retired"
    dropped = "final_db lacks tweets of 2020-08: its partition was dropped"
    for source, count, warnings in [
        ("tweets_between(NULL, NULL)", 1, [retired, dropped]),
        ("tweets_between('2020-07-11', '2020-08-01')", 0, [retired]),
        ("find_tweets('2020-08-31 23:59', 'infinity', p_words => '{none}')", 0, [dropped]),
        ("tweets_between('2020-09-01', NULL)", 1, []),
        ("tweets_between('2020-08-11', '2020-07-11')", 0, []),
        ("tweets_between('infinity', NULL)", 0, []),
    ]:
        reader.notices.clear()
        cursor.execute(f"SELECT count(*) FROM {source}")
        assert cursor.fetchall() == [(count,)]
        assert [each.splitlines()[0] for each in reader.notices] == [
            f"WARNING:  {each}" for each in warnings
        ]
        assert all("restore_month" in each for each in reader.notices)
