"""The commands that go through a whole archive, against the time that plain SQL takes to load."""

from collections import defaultdict
from collections.abc import Iterator
from statistics import median

from ..database import Database
from ..race import Race
from ..results import Result, faster, require
from ..rig import DAY, RUN_DAY, Rig, say

INDEXED = "`CALL import_table()`"
UNINDEXED = "`CALL import_table()` without an index"
FIRST_METRICS = "The first `CALL refresh_metrics()`"
NOTED_METRICS = "`CALL refresh_metrics()` from noted changes"
VERIFY = "`geotweets verify`"
CHECKSUMS = "`geotweets verify --checksums`"
PREVIEW = "`geotweets reprocess --dry-run`"
TARGETS = {
    INDEXED: 3,
    UNINDEXED: 3,
    FIRST_METRICS: 2.5,
    NOTED_METRICS: 2.5,
    VERIFY: 2,
    PREVIEW: None,
}
PLAIN = "plain SQL's load"


def upkeep(rig: Rig) -> Iterator[Result]:
    race = Race(rig, rig.sample())
    seconds: dict[str, list[float]] = defaultdict(list)
    for _ in range(rig.repeats):
        for name, taken in _one_round(rig, race):
            say(f"{name}: {taken:.2f} s")
            seconds[name].append(taken)
    plain = median(seconds[PLAIN])
    for name, factor in TARGETS.items():
        yield faster(name, {"geotweets": median(seconds[name]), PLAIN: plain}, factor)
    yield faster(
        CHECKSUMS, {"geotweets": median(seconds[CHECKSUMS]), VERIFY: median(seconds[VERIFY])}, 10
    )


def _one_round(rig: Rig, race: Race) -> Iterator[tuple[str, float]]:
    # What plain SQL loads is the old table for the imports.
    with race.plain_database() as database:
        clock = database.start_clock()
        race.run_alternative(database, "plain_sql")
        yield PLAIN, clock.seconds()
        tweets = database.value("SELECT count(*) FROM final_db")
        database.execute("ANALYZE final_db")

        yield INDEXED, _import(rig, race, database, "indexed")
        yield FIRST_METRICS, _refresh(database, "indexed", tweets)
        database.execute("ALTER TABLE public.final_db DROP CONSTRAINT final_db_pkey")
        yield UNINDEXED, _import(rig, race, database, "unindexed")

    with rig.installed(race.data_dir) as database:
        database.execute("CALL refresh_metrics()")
        database.execute(RUN_DAY)
        yield NOTED_METRICS, _refresh(database, "geotweets", tweets)
        yield VERIFY, database.seconds_for_command("verify")
        yield CHECKSUMS, database.seconds_for_command("verify", "--checksums")
        yield PREVIEW, database.seconds_for_command("reprocess", DAY, "--dry-run")


def _import(rig: Rig, race: Race, database: Database, schema: str) -> float:
    with rig.folder() as output_dir:
        folders = ["--data-dir", race.data_dir, "--output-dir", output_dir]
        database.geotweets("--schema", schema, "install", *map(str, folders))
        seconds = database.seconds_for(f"CALL {schema}.import_table()")
    digest = "SELECT sum(hash_record_extended(f, 0)) FROM {}.final_db AS f"
    require(
        database.value(digest.format(schema)) == database.value(digest.format("public")),
        "The import differs from the old table.",
    )
    return seconds


def _refresh(database: Database, schema: str, tweets: int) -> float:
    seconds = database.seconds_for(f"CALL {schema}.refresh_metrics()")
    for table in ("users", "hourly_counts"):
        counted = database.value(f"SELECT sum(tweets) FROM {schema}.{table}")
        require(counted == tweets, f"{table} counts {counted} of {tweets} tweets.")
    return seconds
