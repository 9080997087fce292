"""index_months, and the queries that it speeds up."""

import random
import re
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest
from psycopg2.errors import InsufficientPrivilege, ObjectNotInPrerequisiteState, QueryCanceled

from support.archive import administer
from support.cluster import ON_CLUSTER
from support.deliveries import DAY, deliver, hour, tweet
from support.interference import wait_until_blocking
from support.servers import give_to_server
from support.tweets import insert_tweets, tweet_at

BUILT = "SELECT indexname FROM pg_indexes WHERE indexname ~ '^final_db.*_by_' ORDER BY 1"
KINDS = ("position", "time", "user")
SUMMER = [f"final_db_2020_{month}_by_{kind}" for month in ("07", "08") for kind in KINDS]


def built(archive):
    return [name for (name,) in archive.rows(BUILT)]


@pytest.fixture
def summer(archive):
    insert_tweets(archive, [tweet_at("2020-07-11"), tweet_at("2020-08-11")])
    return archive


def test_an_operator_indexes_the_months_that_are_over_once(summer, new_role):
    insert_tweets(summer, [tweet_at(f"{datetime.now(UTC):%Y-%m-%d}")])
    with pytest.raises(InsufficientPrivilege):
        summer.connect(new_role("geotweets_reader")).cursor().execute("CALL index_months()")
    summer.connect(new_role("geotweets_operator")).cursor().execute("CALL index_months()")
    assert built(summer) == SUMMER
    assert summer.call("CALL index_months()") == []


def test_it_passes_readers_waits_for_writers_and_resumes(summer):
    reader, writer, indexer = (summer.connect() for _ in range(3))
    reader.cursor().execute("BEGIN; SELECT count(*) FROM final_db")
    writer.cursor().execute("BEGIN; UPDATE final_db_2020_08 SET retweets = 1")
    with ThreadPoolExecutor(1) as pool:
        call = pool.submit(indexer.cursor().execute, "CALL index_months()")
        wait_until_blocking(summer, writer)
        assert summer.value("SELECT count(*) FROM final_db") == 2
        indexer.cancel()
        with pytest.raises(QueryCanceled):
            call.result()
    assert built(summer) == SUMMER[:3]
    writer.cursor().execute("COMMIT")
    assert len(summer.call("CALL index_months()")) == 3


@pytest.mark.one_server("Citus refuses SET TABLESPACE")
def test_indexes_lie_in_the_tablespace_of_their_month(summer, server, folder):
    give_to_server(server, folder)
    administer(server, f"CREATE TABLESPACE cold LOCATION '{folder}'")
    try:
        summer.call(
            "ALTER TABLE final_db_2020_07 SET TABLESPACE cold; SET default_tablespace = cold"
        )
        with pytest.raises(ObjectNotInPrerequisiteState) as refusal:
            summer.call("CALL index_months()")
        summer.call(refusal.value.diag.message_hint.removeprefix("As a superuser:").rstrip("."))
        summer.call("CALL index_months()")
        in_cold = summer.rows(
            "SELECT indexname FROM pg_indexes WHERE tablespace = 'cold' ORDER BY 1"
        )
        assert [name for (name,) in in_cold] == SUMMER[:3]
    finally:
        summer.call("DROP TABLE final_db_2020_07, final_db_2020_08")
        administer(server, "DROP TABLESPACE cold")


def test_a_month_is_indexed_again_beside_its_renamed_table(summer):
    summer.call("CALL index_months(p_words => TRUE)")
    earlier = built(summer)
    summer.call("ALTER TABLE final_db DETACH PARTITION final_db_2020_07")
    summer.call("ALTER TABLE final_db_2020_07 RENAME TO kept")
    insert_tweets(summer, [tweet_at("2020-07-11")])
    assert len(summer.call("CALL index_months()")) == 4
    assert summer.call("CALL index_months()") == []
    assert set(earlier) < set(built(summer))


def test_queries_use_the_indexes_and_are_exact_without_them(archive):
    rng = random.Random(2)
    edges = [-180, -179.95, -0.1, -0.05, 0, 0.1, 0.3, 0.30000000000000004, 0.7, 179.9, 180]
    odd = [None, float("nan"), float("inf"), 1e300]
    tweets = [
        tweet_at(
            f"2020-{rng.choice(['07', '08'])}-11",
            serial,
            latitude=rng.choice(edges[2:-2] + odd),
            longitude=rng.choice(edges + odd),
            user_id=str(serial % 50),
        )
        for serial in range(300)
    ]
    insert_tweets(archive, tweets)
    archive.call("CALL index_months()")
    archive.call("DROP INDEX final_db_2020_08_by_position")
    archive.call("DROP INDEX final_db_2020_08_by_user")
    archive.call("SET enable_seqscan = off; SET jit = off")
    query = "SELECT message_id FROM find_tweets(NULL, NULL, {} => %s) ORDER BY 1"

    for _ in range(40):
        west, east = rng.choices(edges, k=2)
        south, north = sorted(rng.choices(edges[2:-2], k=2))
        box = [float(side) for side in (west, south, east, north)]
        assert archive.rows(query.format("p_bbox"), box) == sorted(
            (t["message_id"],)
            for t in tweets
            if None not in (x := t["longitude"], y := t["latitude"])
            and south <= y <= north
            and (west <= x <= east if west <= east else 180 >= x >= west or x <= east)
        )
    assert len(archive.rows(query.format("p_user_ids"), ["7", "8"])) == 12
    if ON_CLUSTER:
        return  # The plans are the workers'.
    for name, value, index in [
        ("p_user_ids", ["7"], "by_user"),
        ("p_bbox", [0.0, 0.0, 0.1, 0.1], "by_position"),
        ("p_bbox", [179.0, 0.0, -179.0, 0.1], "by_position"),
    ]:
        plan = archive.rows(f"EXPLAIN {query.format(name)}", value)
        assert f"final_db_2020_07_{index}" in str(plan)


def test_the_command(summer):
    assert "Not indexed  2020-07, 2020-08; `geotweets index`" in summer.cli("status").stdout
    done = summer.cli("index")
    assert "Not indexed" not in summer.cli("status").stdout
    assert done.stdout == "Indexed 2 months.\n"
    assert all(f"built {name} (" in done.stderr for name in SUMMER)
    assert summer.cli("index").stdout == "Every month that is over has its indexes.\n"


def word_indexes(archive):
    return [name for name in built(archive) if "_by_words_" in name]


def with_word(archive, word):
    return archive.value("SELECT count(*) FROM find_tweets(NULL, NULL, p_words => %s)", [word])


def test_the_word_index_is_asked_for_once(summer):
    summer.call("CALL index_months()")
    assert word_indexes(summer) == []
    assert summer.cli("index", "--words").stdout == "Indexed 2 months.\n"
    insert_tweets(summer, [tweet_at("2020-09-11")])
    summer.call("CALL index_months()")
    assert len(word_indexes(summer)) == 3
    insert_tweets(summer, [tweet_at("2020-10-11")])
    summer.call("CALL index_months(p_words => FALSE)")
    assert len(word_indexes(summer)) == 3


def test_no_text_is_too_long_for_the_word_index(archive):
    rng = random.Random(3)
    one_word = "".join(rng.choices("abcdefghабвгд", k=400_000))
    # U+FDFA stands for 18 characters.
    texts = [
        f"{one_word} rain",
        "rain " + "\ufdfa" * 20_000,
        "rain " + " ".join(map(hex, range(10**9, 10**9 + 90_000))),
    ]
    insert_tweets(archive, [tweet_at(DAY, 99)])
    archive.call("CALL index_months(p_words => TRUE)")
    deliver(archive, "sbg", hour(0), [tweet(n, text) for n, text in enumerate(texts, 1)])
    archive.call("CALL run_day(%s)", DAY)
    assert with_word(archive, "rain") == 3


def test_the_indexes_outlive_an_uninstall_and_an_earlier_rule(summer):
    summer.call("UPDATE final_db SET tweet_text = 'Straße'")
    rule = summer.value("SELECT pg_get_functiondef('_spaced'::regproc)")
    summer.call(rule.replace("'ss'", "'sz'"))
    summer.call("CALL index_months(p_words => TRUE)")
    earlier = word_indexes(summer)
    summer.call("DISCARD TEMP")
    summer.cli("uninstall", "--yes")
    summer.cli("install")
    assert word_indexes(summer) == earlier
    summer.call("SET enable_seqscan = off; SET enable_indexscan = off; SET jit = off")
    assert (with_word(summer, "strasse"), with_word(summer, "strasze")) == (2, 0)

    assert len(summer.call("CALL index_months()")) == 2
    assert len(word_indexes(summer)) == 2
    assert not set(earlier) & set(word_indexes(summer))
    assert (with_word(summer, "strasse"), with_word(summer, "strasze")) == (2, 0)


@pytest.mark.one_server("the plans are the workers'")
def test_plans_use_the_indexes_and_read_the_text_last(archive):
    insert_tweets(archive, [tweet_at("2020-09-11")])
    archive.call("""
        INSERT INTO final_db (message_id, tweet_date, tweet_text)
        SELECT first_id_at(t), as_epoch(t), 'text' FROM generate_series(
            timestamp '2020-09-01 00:01', '2020-09-30', '30 minutes'
        ) AS t
    """)

    def plan(query):
        return "\n".join(line for (line,) in archive.rows(f"EXPLAIN SELECT 1 FROM {query}"))

    cheap = "'2020-09-11', '2020-09-14', p_bbox => '{170,0,-170,5}', p_languages => '{en}'"
    for text in ("p_pattern => '^a'", "p_words => '{rain}'", "p_hashtags => '{-rain}'"):
        tests = re.search(
            r"final_db_2020_09.*?Filter: ([^\n]*)", plan(f"find_tweets({cheap}, {text})"), re.S
        )[1]
        assert not re.search("tweet_text.*(tweet_date|tweet_lang|longitude)", tests), text

    archive.call("CALL index_months(p_words => TRUE)")
    archive.call("SET enable_seqscan = off; SET jit = off")
    scans = f"SELECT pg_stat_get_xact_numscans('{word_indexes(archive)[0]}'::regclass)"
    for terms in ("{rain}", "{rain*,snow}", "{heavy rain,#storm,雨,-snow}"):
        archive.call("BEGIN")
        before = archive.value(scans)
        archive.rows("SELECT FROM find_tweets(NULL, NULL, p_words => %s)", terms)
        assert archive.value(scans) > before, terms
        archive.call("COMMIT")
    for condition in [
        "tweet_date BETWEEN 1599782400000 AND 1599783000000",
        "created_at BETWEEN '2020-09-11 00:00' AND '2020-09-11 00:10'",
        "written_at BETWEEN '2020-09-11 00:00-04' AND '2020-09-11 00:10-04'",
        *("hour = '2020-09-11 05:00'", "day = '2020-09-11'", "week = '2020-09-07'"),
        *("month = '2020-08-01'", "year = 2019"),
    ]:
        assert "_by_time" in plan(f"tweets WHERE {condition}"), condition


@pytest.mark.one_server("the cluster has more locks")
def test_advice_on_locks_comes_once_few_queries_would_fit(summer):
    check = "SELECT ok, fix FROM doctor() WHERE subject = 'locks'"
    assert summer.rows(check) == [(True, None)]
    summer.call("CALL index_months()")
    summer.call("SET max_parallel_workers_per_gather = 1024")  # They stand in for many months.
    [(ok, fix)] = summer.rows(check)
    assert ok
    assert "ALTER SYSTEM SET max_locks_per_transaction = 512;" in fix
