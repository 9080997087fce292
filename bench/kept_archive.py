"""An archive of many thin hours. It takes long to build, so it stays in the cache."""

import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path

from geotweets.server import Server

from .database import Database
from .rig import Rig, say
from .thin_feeds import HOUR, files_of, tweets_of, write_hours

# Archives of any length end here, so that they have their last days and months in common.
LAST_HOUR = datetime(2023, 7, 1, 5)
SETTINGS = {"shared_buffers": "1GB", "max_wal_size": "4GB", "track_functions": "all"}


@dataclass(frozen=True)
class KeptArchive(Database):
    data_dir: Path
    server: Server


@contextmanager
def kept_archive(rig: Rig, hours: int) -> Iterator[KeptArchive]:
    """Builds what is missing, also after an interruption, and installs the present code."""
    version = int(rig.admin().value("SHOW server_version_num")) // 10_000
    last_day = [files_of(LAST_HOUR - back * HOUR) for back in range(24)]
    recipe = hashlib.sha256(repr(last_day).encode()).hexdigest()[:8]
    folder = rig.cache / f"calendar-{hours}-pg{version}-{recipe}"
    each_hour = [LAST_HOUR - back * HOUR for back in reversed(range(hours))]
    server = Server(folder / "server", rig.server.bin_dir)
    archive = KeptArchive(server.dsn(), folder / "exports", folder / "data", server)

    if not archive.data_dir.exists():
        say(f"writing {2 * hours:,} files")
        shutil.rmtree(folder, ignore_errors=True)
        write_hours(folder / "unfinished", each_hour)
        (folder / "unfinished").rename(archive.data_dir)
    server.create(SETTINGS)
    archive.output_dir.mkdir(exist_ok=True)
    os.chown(archive.output_dir, server.home.stat().st_uid, -1)
    server.start()
    try:
        _set_fsync(archive, "off")
        _build(archive, each_hour)
        _set_fsync(archive, rig.admin().value("SHOW fsync"))
        yield archive
    finally:
        server.stop()


def _build(archive: KeptArchive, hours: list[datetime]) -> None:
    say(f"bringing the archive of {len(hours):,} hours up to date")
    archive.geotweets("install", "--data-dir", archive.data_dir, "--output-dir", archive.output_dir)
    archive.execute("CALL run_range(p_jobs => 4)")  # Thin hours often wait for the disk.
    archive.execute("CALL refresh_metrics()")

    retired = {date(hour.year, 5, 1) for hour in hours if hour.month == 5 and hour.year % 2}
    missing = set(archive.value("SELECT ARRAY(SELECT month FROM missing_months())"))
    for month in sorted(retired - missing):
        archive.execute("CALL retire_month(%(month)s)", month=month)
    for month in missing - retired:
        archive.execute("CALL restore_month(%(month)s)", month=month)
    archive.execute("CALL index_months(p_words => TRUE)")

    if not archive.value("SELECT count(*) FROM history WHERE action = 'forget'"):
        archive.execute(
            "CALL forget_tweets(%(ids)s)", ids=[tweets_of(h)[0].id for h in hours[::97]]
        )
        users = [str(tweets_of(hour)[2].user) for hour in hours[::997]]
        archive.execute("CALL forget_users(%(users)s)", users=users)
        archive.execute("CALL refresh_metrics()")
        archive.execute("VACUUM ANALYZE")


def _set_fsync(archive: KeptArchive, value: str) -> None:
    archive.execute(f"ALTER SYSTEM SET fsync = {value}")
    archive.execute("SELECT pg_reload_conf()")
