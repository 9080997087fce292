"""An archive of full length in files and logs, though without tweets."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta

from .database import Database
from .rig import FIRST_HOUR, Rig, say

LOG_AS_LOADED = """
WITH logged AS (
    INSERT INTO _files (path, feed, hour, size, mtime_ns)
    SELECT path, left(path, 3)::_feed, hour, 1, mtime_ns
    FROM unnest(%(paths)s, %(hours)s, %(mtimes)s) AS file (path, hour, mtime_ns)
    RETURNING hour
)
INSERT INTO _hours (hour, state, attempted_at, merged_at)
SELECT DISTINCT hour, 'done', now(), now() FROM logged
"""


@contextmanager
def long_archive(rig: Rig, hours: int, analyzed: bool = True) -> Iterator[Database]:
    """Each hour has a loaded file of each feed. They are holes, since none is ever opened."""
    last_hour = FIRST_HOUR.replace(hour=23)
    each_hour = [last_hour - timedelta(hours=back) for back in reversed(range(hours))]
    files = {path: hour for hour in each_hour for path in _paths(hour)}
    with rig.folder() as data_dir:
        say("writing files and logs")
        for folder in {(data_dir / path).parent for path in files}:
            folder.mkdir(parents=True)
        for path in files:
            with (data_dir / path).open("wb") as file:
                file.truncate(1)
        with rig.installed(data_dir) as database:
            for table in ("_files", "_hours", "_bad_records"):
                database.execute(f"ALTER TABLE {table} SET (autovacuum_enabled = off)")
            database.execute(
                LOG_AS_LOADED,
                paths=list(files),
                hours=list(files.values()),
                mtimes=[(data_dir / path).stat().st_mtime_ns for path in files],
            )
            if analyzed:
                database.execute("VACUUM ANALYZE")
            yield database


def _paths(hour: datetime) -> tuple[str, str]:
    return (
        f"sbg/{hour.year}/{hour.year}_{hour.month}_{hour:%d_%H}.csv.gz",
        f"cga/{hour.year}/geo_tweets_hour_{hour:%Y_%m_%d_%H}.csv",
    )
