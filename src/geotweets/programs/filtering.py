"""Takes rows out of exports. Postgres decides which, and the others keep every byte.

An hour is named by its stem, the export's path without a format, which stands for all its files.
"""

import csv
import os
import re
import sys
from collections.abc import Container, Iterable, Iterator
from pathlib import Path

from isal import igzip, isal_zlib

from .export_folder import NAMES
from .exports import PIECE, write_gzip
from .syncing import sync

_USER_ID = 11


def exported_ids(stem: str) -> None:
    """Write the message_id and the user_id of each row as CSV."""
    csv.field_size_limit(sys.maxsize)
    for path in _files_of_hour(Path(stem)):
        try:
            for fields in csv.reader(row.decode("latin-1") for row in _Rows(path)):
                if len(fields) > _USER_ID and re.fullmatch("[0-9]{1,19}", fields[0]):
                    user_id = fields[_USER_ID]
                    print(fields[0], user_id if user_id.isdecimal() else "", sep=",")
        except csv.Error:
            sys.exit(f"{path}: it is not CSV as Postgres writes it")


def filter_exports(stem: str) -> None:
    """Rewrite the files that hold one of the ids on stdin."""
    unwanted = set(sys.stdin.buffer.read().split())
    _named(Path(stem), "filtered").unlink(missing_ok=True)
    for path in _files_of_hour(Path(stem)):
        # An export may be a link to another disk, where the tweets must not stay.
        _filter(path.resolve(), unwanted, Path(stem).name)


def _filter(path: Path, unwanted: Container[bytes], hour_name: str) -> None:
    filtered = _named(path.with_name(hour_name), "filtered")
    rows = _Rows(path, unwanted)
    try:
        if rows.is_gzip:
            write_gzip(str(filtered), _in_pieces(rows))
        else:
            with filtered.open("wb", buffering=PIECE) as file:
                file.writelines(rows)
        if rows.has_dropped:
            filtered.chmod(0o644)
            sync(str(filtered))
            filtered.replace(path)
            sync(str(path.parent))
    finally:
        filtered.unlink(missing_ok=True)


class _Rows:
    """The rows of a file in Postgres's CSV, the header first, less those with an unwanted id."""

    def __init__(self, path: Path, unwanted: Container[bytes] = ()) -> None:
        self._path = path
        self._unwanted = unwanted
        self.has_dropped = False
        with path.open("rb") as file:
            self.is_gzip = file.read(2) == b"\x1f\x8b"

    def __iter__(self) -> Iterator[bytes]:
        try:
            for row in self._all():
                if row[: row.find(b",")] in self._unwanted:
                    self.has_dropped = True
                else:
                    yield row
        except (EOFError, igzip.BadGzipFile, isal_zlib.IsalError):  # type: ignore[misc]
            if self._path.suffix != ".draft":
                sys.exit(f"{self._path}: it is damaged or cut short")
            self.has_dropped = True  # Nobody can tell whose the rest was.

    def _all(self) -> Iterator[bytes]:
        with (igzip.open if self.is_gzip else open)(self._path, "rb") as file:
            lines: list[bytes] = []
            is_quoted = False
            for line in file:
                lines.append(line)
                is_quoted ^= line.count(b'"') % 2 == 1
                if not is_quoted and line.endswith(b"\n"):
                    yield b"".join(lines)
                    lines.clear()
            if lines:
                raise EOFError


def _files_of_hour(stem: Path) -> list[Path]:
    return [_named(stem, k) for k in NAMES if k != "filtered" and os.path.lexists(_named(stem, k))]


def _named(stem: Path, kind: str) -> Path:
    return stem.with_name(NAMES[kind].format(stem.name))


def _in_pieces(rows: Iterable[bytes]) -> Iterator[bytes]:
    """Cut as a load cuts its export, since the gzipped bytes depend on that."""
    pending = bytearray()
    for row in rows:
        pending += row
        while len(pending) >= PIECE:
            yield bytes(pending[:PIECE])
            del pending[:PIECE]
    if pending:
        yield bytes(pending)
