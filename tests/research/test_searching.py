"""What a search costs: how often it asks the word index, what it reads, and its limits."""

import subprocess
import sys

import pytest
from psycopg2.errors import ProgramLimitExceeded

import geotweets
from geotweets.database import Database
from geotweets.extract import conditions, selection
from geotweets.extract.columns import Columns
from geotweets.extract.filters import Filters
from support.tweets import insert_tweets, tweet_at

WORDS = ["rain", *(f"word{number}" for number in range(20))]
WORD_INDEXES = "SELECT indexname FROM pg_indexes WHERE indexname ~ '_by_words_' ORDER BY 1"
SCANS = """
    SELECT sum(pg_stat_get_xact_numscans(oid)),
        pg_stat_get_xact_tuples_fetched('final_db_2020_09'::regclass)
    FROM pg_class WHERE relname ~ '^final_db_2020_09.*_by_words_'
"""
# Eight to a page, of which one has the word.
SEPTEMBER = """
    INSERT INTO final_db (message_id, tweet_date, tweet_text, user_id, user_name, tags)
    SELECT first_id_at(at), as_epoch(at), CASE WHEN n % 8 = 0 THEN '#Rain' ELSE 'sun' END,
        n % 7, 'user' || n % 7, repeat('x', 900)
    FROM generate_series(1, 12000) AS n,
        LATERAL (SELECT timestamp '2020-09-01' + n * interval '3 minutes') AS t (at)
"""


@pytest.fixture(scope="module")
def months(open_archive):
    """July and September have a word index, and August and October have none."""
    with open_archive() as archive:
        link = '<a href="x">App</a>'
        tweets = [
            tweet_at(f"2020-{n:02}-11", tweet_text="#rain", source=link) for n in range(7, 11)
        ]
        off_time = tweet_at("2020-07-12", tweet_text="rain") | {"tweet_date": 1599782400000}
        insert_tweets(
            archive, [*(each | {"message_id": each["message_id"] + 1} for each in tweets), off_time]
        )
        archive.call(SEPTEMBER)
        archive.call("CALL index_months(p_words => TRUE)")
        for (name,) in archive.rows(WORD_INDEXES)[1::2]:
            archive.call(f"DROP INDEX {name}")
        yield archive


def work_of(archive, query, *values):
    """The query's value, its scans of September's word index, and the rows that it fetched."""
    archive.call("BEGIN; SET LOCAL max_parallel_workers_per_gather = 0; SET LOCAL work_mem = 64")
    [before], value, [after] = (
        archive.rows(SCANS),
        archive.value(query, *values),
        archive.rows(SCANS),
    )
    archive.call("COMMIT")
    return value, after[0] - before[0], after[1] - before[1]


@pytest.mark.one_server("the scans are the workers'")
def test_only_the_matches_are_read_however_little_memory_the_caller_has(months):
    query = "SELECT count(*) FROM find_tweets('2020-09-01', '2020-10-01', p_words => {})"
    for words in ("%s", "ARRAY(SELECT unnest(%s))"):
        found, scans, fetched = work_of(months, query.format(words), WORDS)
        assert found == 1502
        assert scans > 0
        assert fetched < 1600


@pytest.mark.one_server("a cluster collects all tweets first")
def test_a_limit_does_not_wait_for_the_month(months):
    tweets = "find_tweets('2020-09-01', '2020-10-01', p_words => '{sun}')"
    found, _, fetched = work_of(months, f"SELECT count(*) FROM (SELECT FROM {tweets} LIMIT 10) t")
    assert found == 10
    assert fetched < 100


@pytest.mark.filterwarnings("ignore:.*(gap|incomplete)")
def test_the_server_sorts_a_month_of_matches_a_few_at_a_time(months, monkeypatch):
    monkeypatch.setattr(selection, "IDS_A_STATEMENT", 400)
    with Database(months.dsn) as db:
        chosen = selection.Selection(db, Filters.of(words="rain"), Columns(db, None, None))
        pieces = list(chosen._exact_conditions(chosen.progress, to_sort=True))
        counts = [db.value(f"SELECT count(*) FROM final_db WHERE {each}") for each in pieces]
    assert max(counts) == 400
    query = "SELECT message_id FROM final_db WHERE tweet_text <> 'sun' ORDER BY 1"
    found = geotweets.read(months.dsn, words="rain")["message_id"].to_pylist()
    assert found == [each for (each,) in months.rows(query)]


@pytest.mark.parametrize(
    "times",
    [(None, None), ("2020-09-11", "2020-09-11 01:00"), ("2020-07-12", "2020-10-11 00:00:01")],
)
def test_the_rows_are_those_of_the_view(months, times):
    query = "SELECT * FROM {}(%s::timestamp, %s::timestamp{} ORDER BY message_id"
    found = months.rows(query.format("find_tweets", ", p_words => %s)"), *times, WORDS)
    assert found
    assert found == months.rows(
        query.format("tweets_between", ") WHERE tweet_text <> 'sun'"), *times
    )


@pytest.mark.one_server("a coordinator slices by the workers' sizes")
def test_an_extract_asks_a_month_of_the_index_once(months, monkeypatch):
    monkeypatch.setattr(selection, "PAGES_A_STATEMENT", 200)

    def parts(**filters):
        asked = Filters.of(first_day="2020-09-02", last_day="2020-09-29", **filters)
        with Database(months.dsn) as db:
            return len(selection.Selection(db, asked, Columns(db, None, None)).id_ranges())

    # The other one is for the tweet whose id is July's.
    assert parts(words="rain") == 2
    assert min(parts(pattern="rain"), parts(words="-sun")) > 5


@pytest.mark.filterwarnings("ignore:.*(gap|incomplete)")
def test_a_long_list_of_users_finds_each_tweet_once_and_in_order(months, monkeypatch):
    users = {"user_ids": ["5", "1", 'a"\\,', "5", "NULL"], "user_names": ["@USER1", "x", "user2"]}
    filters = users | {"words": "rain"}
    expected = geotweets.read(months.dsn, **filters)
    assert set(expected["user_id"].to_pylist()) == {"1", "2", "5"}
    monkeypatch.setattr(conditions, "USERS_A_STATEMENT", 2)
    assert geotweets.read(months.dsn, **filters) == expected
    assert sum(geotweets.count(months.dsn, **filters)["tweets"].to_pylist()) == len(expected)


@pytest.mark.one_server("the scans are the workers'")
def test_an_index_from_another_postgres_is_passed_by_and_replaced(archive):
    texts = ["rain"] * 3 + ["sun"] * 300
    insert_tweets(archive, [tweet_at("2020-09-11", n, tweet_text=t) for n, t in enumerate(texts)])
    archive.call("SET enable_seqscan = off; SET enable_indexscan = off; SET jit = off")
    archive.call("CALL index_months(p_words => TRUE)")
    query = "SELECT count(*) FROM find_tweets(NULL, NULL, p_words => '{rain}')"
    for _ in range(3):
        [(earlier,)] = archive.rows(WORD_INDEXES)
        archive.call(f"COMMENT ON INDEX {earlier} IS 'Built by Postgres 14'")
        assert work_of(archive, query)[:2] == (3, 0)
        assert archive.value("SELECT _unindexed_months()") == ["2020-09"]
        archive.call("CALL index_months()")
        assert archive.value("SELECT _unindexed_months()") == []
        assert (earlier,) not in archive.rows(WORD_INDEXES)
        assert work_of(archive, query)[:2] == (3, 1)


def test_a_pattern_has_limits(months, as_reader):
    query = "SELECT count(*) FROM find_tweets('2020-07-11', '2020-07-12', p_pattern => %s)"
    longest = "|".join(f"x{number:03}" for number in range(1000)) + "|rain|"
    longest += "y" * (20_000 - len(longest))
    assert months.value(query, longest) == 1
    for pattern in (longest + "y", r"\bx|" * 501):
        with pytest.raises(ProgramLimitExceeded, match="20,000 characters"):
            months.value(query, pattern)
    assert "--words-from" in as_reader(months, "count", "--match", longest + "y", exit_code=3)


def test_the_command_line_loads_no_pandas_and_python_keeps_it(months):
    code = """
import sys, geotweets, geotweets.cli
geotweets.cli.main(["--dsn", sys.argv[1], "count", "--word", "rain"], standalone_mode=False)
assert "pandas" not in sys.modules
assert len(geotweets.read(sys.argv[1], words="rain").to_pandas()) == 1505
"""
    subprocess.run([sys.executable, "-c", code, months.dsn], check=True)
