"""index_months, and the queries that it speeds up."""

import random
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest
from psycopg2.errors import InsufficientPrivilege, ObjectNotInPrerequisiteState, QueryCanceled

from support.archive import administer
from support.cluster import ON_CLUSTER
from support.interference import wait_until_blocking
from support.servers import give_to_server
from support.tweets import insert_tweets, tweet_at

BUILT = "SELECT indexname FROM pg_indexes WHERE indexname ~ '^final_db.*_by_' ORDER BY 1"
SUMMER = [f"final_db_2020_{m}_by_{kind}" for m in ("07", "08") for kind in ("position", "user")]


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
    assert built(summer) == SUMMER[:2]
    writer.cursor().execute("COMMIT")
    assert len(summer.call("CALL index_months()")) == 2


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
        assert [name for (name,) in in_cold] == SUMMER[:2]
    finally:
        summer.call("DROP TABLE final_db_2020_07, final_db_2020_08")
        administer(server, "DROP TABLESPACE cold")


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
