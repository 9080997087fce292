"""Forgetting a million tweets and a million users, and loading with them on the lists."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from ..database import Database
from ..results import Result, require, within
from ..rig import RUN_DAY, Rig

# As in an archive of many years, most of what is forgotten lies outside the hours at hand.
MAKE_LISTS = """
    CREATE TABLE public.lists AS
    SELECT
        first_id_at('2012-01-01') + n * (first_id_at('2020-01-01') / %(size)s / 2) AS message_id,
        (700000000000000000 + n * 1000003)::text AS user_id
    FROM generate_series(1::bigint, %(size)s) AS n
    UNION ALL
    SELECT * FROM unnest(%(ids)s::bigint[], %(users)s::text[])
"""
SOME_IDS = (
    "SELECT ARRAY(SELECT message_id FROM final_db ORDER BY md5(message_id::text) LIMIT %(n)s)"
)
SOME_USERS = """
    SELECT ARRAY(
        SELECT user_id FROM final_db WHERE user_id <> ''
        GROUP BY 1 ORDER BY md5(user_id) LIMIT %(n)s
    )
"""
FORGET = """
    DO $$ DECLARE given {type}[] := ARRAY(
        SELECT {column} FROM public.lists WHERE {column} IS NOT NULL
    );
    BEGIN CALL {procedure}(given); END $$
"""
FORGET_TWEETS = FORGET.format(type="bigint", column="message_id", procedure="forget_tweets")
FORGET_USERS = FORGET.format(type="text", column="user_id", procedure="forget_users")
KEPT = "SELECT count(*) FROM final_db"


def forgetting(rig: Rig) -> Iterator[Result]:
    data_dir = rig.data_dir(rig.sample())
    size = rig.scaled(1_000_000)
    with rig.installed(data_dir) as database:
        database.execute(RUN_DAY)
        loaded = database.value(KEPT)
        lists = {
            "size": size,
            "ids": database.value(SOME_IDS, n=rig.scaled(1000)),
            "users": database.value(SOME_USERS, n=rig.scaled(1000)),
        }
        tweets, users = _forget(database, lists)
        kept = database.value(KEPT)
        require(kept < loaded, "nothing was forgotten")
    yield Result(
        f"Forgetting {size:,} tweets, then as many users, in an archive of {loaded:,} rows",
        f"tweets {tweets:.1f} s; users {users:.1f} s",
    )

    runs: dict[str, Callable[[], float]] = {
        "with the lists": partial(_load_with_lists, rig, data_dir, lists, kept),
        "without": partial(rig.first_load, data_dir),
    }
    seconds = dict(zip(runs, rig.medians(runs), strict=True))
    yield within(f"Loading with {size:,} forgotten tweets and as many users", seconds, 1.05)


def _forget(database: Database, lists: dict[str, object]) -> tuple[float, float]:
    database.execute(MAKE_LISTS, **lists)
    return database.seconds_for(FORGET_TWEETS), database.seconds_for(FORGET_USERS)


def _load_with_lists(rig: Rig, data_dir: Path, lists: dict[str, object], kept: int) -> float:
    with rig.installed(data_dir) as database:
        _forget(database, lists)
        database.execute("VACUUM ANALYZE _forgotten_tweets, _forgotten_users, _erasures")
        seconds = database.seconds_for(RUN_DAY)
        require(database.value(KEPT) == kept, "forgetting first gave another archive")
    return seconds
