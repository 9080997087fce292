"""Forgetting a million tweets and users, loading with them on the lists, and forgetting one."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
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
# A share of 2% is less than two runs differ, so the server times the steps.
TRACK_FUNCTIONS = """
    DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET track_functions = pl', current_database());
    END $$
"""
SECONDS_IN = """
    SELECT sum(total_time) / 1000 FROM pg_stat_user_functions WHERE funcname = ANY (%(names)s)
"""
# Earlier hours as the logs and the metrics have them, each with a reject and a hundred users.
LENGTHEN = """
    CREATE TEMP TABLE earlier AS
    SELECT n, timestamp '2020-09-01' - n * interval '1 hour' AS hour
    FROM generate_series(1, %(hours)s) AS n;
    INSERT INTO _files (path, feed, hour, read, rejected)
    SELECT 'sbg/' || n, 'sbg', hour, 1, 1 FROM earlier;
    INSERT INTO _bad_records
    SELECT file_id, 2, 'rejected', 'too few fields', '1 of 25', first_id_at(hour)::text::bytea
    FROM _files JOIN earlier USING (hour);
    UPDATE _bad_records SET numbers = _whole_numbers_in(raw);
    INSERT INTO _hours (hour, state, attempted_at, merged_at)
    SELECT hour, 'done', now(), now() FROM earlier;
    INSERT INTO _history (action, hour, state, detail) SELECT 'run', hour, 'done', '' FROM earlier;
    INSERT INTO _counted_users
    SELECT hour, array_agg(n || '-' || each), array_agg(1)
    FROM earlier, generate_series(1, 100) AS each GROUP BY hour;
    INSERT INTO users (user_id, tweets, first_seen, last_seen)
    SELECT unnest(user_ids), 1, hour, hour FROM _counted_users JOIN earlier USING (hour);
"""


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


def forgetting_one(rig: Rig) -> Iterator[Result]:
    sample = rig.sample(hours=12)
    with rig.installed(rig.data_dir(sample)) as database:
        database.execute(TRACK_FUNCTIONS)
        loading = database.seconds_for(RUN_DAY)
        database.execute("CALL index_months()")
        working = database.value(SECONDS_IN, names=["_load_task"])
        noting = database.value(SECONDS_IN, names=["_note_disputed_authors"])
        users = database.value(SOME_USERS, n=rig.repeats)
        loaded = database.value(KEPT)
        [one] = rig.medians({"one user": partial(_forget_next, database, "users", users)})
        erased = loaded - database.value(KEPT)
        require(erased >= rig.repeats, "a user was not forgotten")
    yield within(
        f"Forgetting a user of {erased / rig.repeats:.0f} tweets in {sample.hours} indexed hours",
        {"one user": one, "their load": loading},
        0.1,
    )
    yield within(
        "What a load notes for later erasures",
        {"the hours": working, "without those steps": working - noting},
        1.02,
    )

    hours = rig.scaled(3000)
    with _lengthened(rig, 10 * hours) as long, _lengthened(rig, hours) as short:
        runs: dict[str, Callable[[], float]] = {
            name: partial(_forget_next, each, "tweets", each.value(SOME_IDS, n=rig.repeats))
            for name, each in {f"{10 * hours:,} hours": long, f"{hours:,} hours": short}.items()
        }
        seconds = dict(zip(runs, rig.medians(runs), strict=True))
    yield within("Forgetting one tweet in an archive ten times as long", seconds, 1.2)


def _forget_next(database: Database, what: str, ids: list[object]) -> float:
    return database.seconds_for(f"CALL forget_{what}(%(ids)s)", ids=[ids.pop()])


@contextmanager
def _lengthened(rig: Rig, hours: int) -> Iterator[Database]:
    with rig.installed(rig.data_dir(rig.sample(hours=1, rows=10_000))) as database:
        database.execute(RUN_DAY)
        database.execute("CALL refresh_metrics()")
        database.execute(LENGTHEN, hours=hours)
        database.execute("VACUUM ANALYZE _files, _hours, _history, _counted_users, users")
        yield database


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
