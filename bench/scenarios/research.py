"""A researcher's questions over the whole archive, against DuckDB on Parquet of the same rows."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import duckdb
import pyarrow as pa
from adbc_driver_postgresql import dbapi as adbc
from psycopg2.extensions import parse_dsn

import geotweets

from ..database import Database
from ..results import Result, faster, require, under, within
from ..rig import FIRST_HOUR, Rig

SIZE = "SELECT sum(pg_total_relation_size(relid)) / 1e6 FROM pg_partition_tree('final_db')"
COLUMNS = """
SELECT string_agg(quote_ident(attname), ', ' ORDER BY attnum) FROM pg_attribute
WHERE attrelid = 'final_db'::regclass AND attnum > 0
"""
BUSY_USER = "SELECT user_id FROM final_db GROUP BY 1 ORDER BY count(*) DESC, 1 OFFSET 99 LIMIT 1"
THIN_DAYS = """
SET ROLE geotweets_owner;
CREATE TEMP TABLE thin AS
SELECT first_id_at(at) AS id, as_epoch(at) AS time
FROM generate_series(0, %(tweets)s - 1) AS n,
    LATERAL (SELECT timestamp '2015-01-01' + n * interval '3 hours') AS t (at);
SELECT _ensure_partitions(array_agg(id)) FROM thin;
INSERT INTO final_db (message_id, tweet_date, tweet_text) SELECT *, 'Some text' FROM thin
"""


@dataclass(frozen=True)
class Question:
    name: str
    argument: str  # of find_tweets, without its p_
    value: Any
    for_duckdb: str
    goal: float


def research(rig: Rig) -> Iterator[Result]:
    """Twelve months, with the same users in each."""
    months = range(1, 1 + min(12, rig.most_hours))
    sample = rig.sample(hours=2, rows=125_000)
    samples = [replace(sample, start=FIRST_HOUR.replace(month=month)) for month in months]
    with rig.installed(rig.data_dir(*samples)) as database, rig.folder() as folder:
        database.execute("UPDATE settings SET export_format = 'off'")
        database.execute("CALL run_range()")
        database.execute("VACUUM ANALYZE")  # as autovacuum has, by the time a researcher comes
        tweets, before = database.value("SELECT count(*) FROM final_db"), database.value(SIZE)
        seconds = database.seconds_for("CALL index_months()")
        yield Result(f"`index_months()` on {tweets:,} tweets", f"{seconds:.1f} s")
        sizes = {"with them": float(database.value(SIZE)), "without": float(before)}
        yield within("Its indexes on the disk", sizes, 1.1, "MB")
        database.geotweets("extract", folder / "months")
        yield from race(rig, database, folder / "months")


def race(rig: Rig, database: Database, months: Path) -> Iterator[Result]:
    """Each gives the 27 columns as an Arrow table. Only `geotweets.read` has to connect first."""
    columns = database.value(COLUMNS)
    files = [str(path) for path in months.rglob("*.parquet")]
    uri = f"postgresql://?{urlencode(parse_dsn(database.dsn))}"
    with adbc.connect(uri, autocommit=True) as postgres, closing(duckdb.connect()) as duck:

        def as_sql(question: Question) -> str:
            with database.cursor() as binder:
                query = (
                    f"SELECT {columns} FROM find_tweets(NULL, NULL, p_{question.argument} => %s)"
                )
                return binder.mogrify(query, [question.value]).decode()

        def fetch(query: str) -> pa.Table:
            with postgres.cursor() as cursor:
                cursor.execute(query)
                return cursor.fetch_arrow_table()

        def with_duckdb(question: Question) -> pa.Table:
            query = f"SELECT {columns} FROM read_parquet({files}) WHERE {question.for_duckdb}"
            return duck.sql(query).to_arrow_table()

        for question in _questions(database.value(BUSY_USER)):
            filters = {question.argument: question.value}
            asks: dict[str, Callable[[], pa.Table]] = {
                "`find_tweets`": partial(fetch, as_sql(question)),
                "`geotweets.read`": partial(geotweets.read, database.dsn, **filters),
                "DuckDB": partial(with_duckdb, question),
            }
            first, *others = (_rows(ask(), columns) for ask in asks.values())
            require(all(first.equals(other) for other in others), f"{question.name} differs.")
            runs = {name: partial(_seconds, database, ask) for name, ask in asks.items()}
            in_sql, in_python, theirs = rig.medians(dict(runs))
            measure = f"{question.name}: {len(first):,} tweets"
            yield faster(measure, {"`find_tweets`": in_sql, "DuckDB": theirs}, question.goal)
            yield faster("The same in Python", {"`geotweets.read`": in_python, "DuckDB": theirs})


def thin_days(rig: Rig) -> Iterator[Result]:
    tweets = rig.scaled(17_992)
    with rig.folder() as folder:
        for feed in ("cga", "sbg"):
            (folder / feed).mkdir()
        with rig.installed(folder) as database:
            database.execute(THIN_DAYS, tweets=tweets)
            database.execute("CALL index_months()")
            out = database.output_dir / "thin.csv"
            command = partial(database.seconds_for_command, "extract", "--overwrite", out)
            [seconds] = rig.medians({"extract": command})
            require(len(out.read_bytes().splitlines()) == tweets + 1, "Tweets are missing.")
    yield under(f"`extract` of {tweets:,} tweets from {tweets // 8:,} days", seconds, 3)


def _questions(user: str) -> Iterator[Question]:
    yield Question("One user", "user_ids", [user], f"user_id = '{user}'", 10)
    for city, west, south in [("Salzburg", 12.8, 47.55), ("New York", -74.25, 40.45)]:
        east, north = west + 0.5, south + 0.5
        box = f"longitude BETWEEN {west} AND {east} AND latitude BETWEEN {south} AND {north}"
        yield Question(f"Half a degree around {city}", "bbox", [west, south, east, north], box, 5)
    # DuckDB's ILIKE and lower() are slower than this.
    yield Question("A keyword", "pattern", "coffee", "regexp_matches(tweet_text, '(?i)coffee')", 1)


def _rows(table: pa.Table, columns: str) -> pa.Table:
    return table.select(columns.replace('"', "").split(", ")).sort_by("message_id")


def _seconds(database: Database, ask: Callable[[], object]) -> float:
    clock = database.start_clock()
    ask()
    return clock.seconds()
