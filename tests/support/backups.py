"""Dumps an archive's schema, and puts such a dump in its place."""

import pytest

from .archive import run

RESTORES = pytest.mark.one_server("a dump has only the coordinator")


def dump(archive):
    path = archive.folder / "backup.sql"
    run(
        [
            archive.server.bin_dir / "pg_dump",
            "--no-sync",
            "-n",
            "geotweets",
            "-f",
            path,
            archive.dsn,
        ]
    )
    return path


def restore(archive, path):
    archive.disconnect()
    psql = [archive.server.bin_dir / "psql", "-X1", "-v", "ON_ERROR_STOP=1", archive.dsn]
    run([*psql, "-c", "DROP SCHEMA geotweets CASCADE", "-f", path])
