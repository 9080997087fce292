"""`geotweets extract` on a loaded day, against ADBC, and against pandas on the source files."""

import subprocess
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import duckdb

from ..database import Database
from ..race import CHECKOUT
from ..results import Result, faster, require
from ..rig import DAY, RUN_DAY, Rig

KEYWORD = "coffee"
UNITED_STATES = "-125,24,-66,50"
# pandas leaves in the tweets that two hours share.
DIGEST = "SELECT count(DISTINCT message_id), sum(DISTINCT message_id) FROM query_table($path)"


def extract(rig: Rig) -> Iterator[Result]:
    # pandas would end a row at a bare CR.
    data_dir = rig.data_dir(replace(rig.sample(hours=24, rows=150_000), bare_cr_share=0))
    with rig.installed(data_dir) as database:
        database.execute("UPDATE settings SET export_format = 'off'")
        database.execute(RUN_DAY)
        database.execute("VACUUM ANALYZE")  # as autovacuum has, by the time a researcher comes
        yield _keyword(rig, database, data_dir)
        yield from _everything(rig, database, data_dir)


def _keyword(rig: Rig, database: Database, data_dir: Path) -> Result:
    # CGA's first file starts with the last minute of the day before.
    filters = ["--to", DAY, f"--match={KEYWORD}", f"--bbox={UNITED_STATES}"]
    with rig.folder() as folder:
        out = folder / "pandas.csv"
        ours, pandas = rig.medians(
            {
                "geotweets": lambda: _extract(database, folder / "geotweets.csv", *filters),
                "pandas": lambda: _rival(database, "pandas", data_dir, out, KEYWORD, UNITED_STATES),
            },
            once=["pandas"],
        )
        tweets = _tweets_in_each(folder)
    return faster(
        f"A keyword in a box from one day, {tweets:,} tweets to CSV, against one run of pandas",
        {"geotweets": ours, "pandas": pandas},
        5,
    )


def _everything(rig: Rig, database: Database, data_dir: Path) -> Iterator[Result]:
    with rig.folder() as folder:
        ours, adbc, pandas = rig.medians(
            {
                "geotweets": lambda: _extract(database, folder / "geotweets.parquet"),
                "ADBC": lambda: _rival(database, "adbc", database.dsn, folder / "adbc.parquet"),
                "pandas": lambda: _rival(database, "pandas", data_dir, folder / "pandas.parquet"),
            },
            once=["pandas"],
        )
        measure = f"All {_tweets_in_each(folder):,} tweets to Parquet"
    yield faster(f"{measure}, against `SELECT *`", {"geotweets": ours, "ADBC": adbc}, 1.5)
    yield faster(f"{measure}, against one run of pandas", {"geotweets": ours, "pandas": pandas}, 2)


def _extract(database: Database, out: Path, *filters: str) -> float:
    return database.seconds_for_command("extract", *filters, "--overwrite", out)


def _rival(database: Database, name: str, *arguments: str | Path) -> float:
    command = [sys.executable, "-m", f"bench.alternatives.{name}_extract"]
    clock = database.start_clock()
    subprocess.run([*command, *arguments], cwd=CHECKOUT, check=True)
    return clock.seconds()


def _tweets_in_each(folder: Path) -> int:
    digests = {
        path.name: duckdb.execute(DIGEST, {"path": str(path)}).fetchall()[0]
        for path in folder.iterdir()
    }
    tweets: int = min(digests.values())[0]
    require(tweets > 0 and len(set(digests.values())) == 1, f"The extracts differ: {digests}")
    return tweets
