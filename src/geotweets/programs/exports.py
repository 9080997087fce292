"""Handles the bytes of exports. Postgres makes the CSV, and decides what is published."""

import os
import sys
from collections.abc import Iterable
from contextlib import ExitStack
from functools import partial

from isal import igzip, isal_zlib

PIECE = 1 << 20


def compress(path: str) -> None:
    write_gzip(path, iter(partial(sys.stdin.buffer.read, PIECE), b""))


def write_gzip(path: str, pieces: Iterable[bytes]) -> None:
    """With no name or time in the header: the same rows give the same bytes."""
    with open(path, "wb") as file, igzip.IGzipFile("", "wb", fileobj=file, mtime=0) as packed:
        packed.writelines(pieces)


def compare(*paths: str) -> None:
    """Exit with 1 unless one of the exports exists, and each that does holds the bytes of stdin."""
    pieces = iter(partial(sys.stdin.buffer.read, PIECE), b"")
    try:
        with ExitStack() as files:
            exports = [
                files.enter_context((igzip.IGzipFile if path.endswith(".gz") else open)(path, "rb"))
                for path in filter(os.path.lexists, paths)
            ]
            same = all(each.read(len(piece)) == piece for piece in pieces for each in exports)
            same = same and bool(exports) and not any(each.read(1) for each in exports)
    except (OSError, EOFError, isal_zlib.IsalError):  # type: ignore[misc]
        same = False
    for _ in pieces:  # Postgres would take a closed pipe for a fault of its own.
        pass
    sys.exit(not same)
