"""Handles the bytes of exports. Postgres makes the CSV, and decides what is published."""

import os
import sys
from contextlib import ExitStack
from functools import partial
from typing import BinaryIO

from isal import igzip, isal_zlib

from ..packing import pack
from .plain_files import open_regular

PIECE = 1 << 20


def compress(file: BinaryIO) -> None:
    pack(file, iter(partial(sys.stdin.buffer.read, PIECE), b""))


def compare(*paths: str) -> None:
    """Exit with 1 unless one of the exports exists, and each that does holds the bytes of stdin."""
    pieces = iter(partial(sys.stdin.buffer.read, PIECE), b"")
    try:
        with ExitStack() as files:
            exports = []
            for path in filter(os.path.lexists, paths):
                file = files.enter_context(open_regular(path, follow_link=True))
                exports.append(igzip.IGzipFile(fileobj=file) if path.endswith(".gz") else file)
            same = all(each.read(len(piece)) == piece for piece in pieces for each in exports)
            same = same and bool(exports) and not any(each.read(1) for each in exports)
    except (OSError, EOFError, isal_zlib.IsalError):  # type: ignore[misc]
        same = False
    for _ in pieces:  # Postgres would take a closed pipe for a fault of its own.
        pass
    sys.exit(not same)
