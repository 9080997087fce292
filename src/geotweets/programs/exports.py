"""Handles the bytes of exports. Postgres makes the CSV, and decides what is published."""

import os
import re
import sys
from collections.abc import Iterable
from functools import partial

from isal import igzip, isal_zlib

from ..feeder.folder import hour_of, version

_NAME = re.compile(r"\d{4}_\d\d_\d\d_\d\d\.csv(\.gz)?")
PIECE = 1 << 20


def exports(folder: str) -> list[dict[str, str]]:
    hours = {name: hour_of(name, "sbg") for name in os.listdir(folder) if _NAME.fullmatch(name)}
    return [{"name": name, "hour": hour.isoformat()} for name, hour in hours.items() if hour]


def examine(*paths: str) -> list[dict[str, object]]:
    """The size and mtime of those that exist."""
    found = {path: version(path) for path in paths}
    return [
        {"path": path, "size": size, "mtime_ns": mtime_ns}
        for path, (size, mtime_ns) in found.items()
        if size >= 0
    ]


def compress(path: str) -> None:
    write_gzip(path, iter(partial(sys.stdin.buffer.read, PIECE), b""))


def write_gzip(path: str, pieces: Iterable[bytes]) -> None:
    """With no name or time in the header: the same rows give the same bytes."""
    with open(path, "wb") as file, igzip.IGzipFile("", "wb", fileobj=file, mtime=0) as packed:
        packed.writelines(pieces)


def compare(path: str) -> None:
    """Exit with 1 unless the export, gzipped or not, holds the bytes of stdin."""
    opener = igzip.IGzipFile if path.endswith(".gz") else open
    pieces = iter(partial(sys.stdin.buffer.read, PIECE), b"")
    try:
        with opener(path, "rb") as export:
            same = all(export.read(len(piece)) == piece for piece in pieces) and not export.read(1)
    except (OSError, EOFError, isal_zlib.IsalError):  # type: ignore[misc]
        same = False
    for _ in pieces:  # Postgres would take a closed pipe for a fault of its own.
        pass
    sys.exit(not same)
