"""Takes rows out of exports. Postgres decides which, and the others keep every byte.

An hour is named by its stem, the export's path without a format, which stands for all its files.
"""

import csv
import io
import os
import re
import stat
import sys
from collections.abc import Iterable, Iterator, Set
from pathlib import Path

from isal import igzip, isal_zlib

from .export_folder import NAMES
from .exports import PIECE, pack
from .plain_files import create, open_regular
from .syncing import sync, sync_descriptor

_USER_ID = 11
_HEADER = b"message_id,tweet_date,tweet_text,"
_LEADING_NUMBER = re.compile(rb'\n"?(\d+)"?,')
_LONGEST_ROW = 16 * PIECE


def exported_ids(stem: str) -> None:
    """Write the message_id and the user_id of each row as CSV."""
    csv.field_size_limit(sys.maxsize)
    for export in _exports_of_hour(Path(stem)):
        rows = (row.decode("latin-1") for block in export.blocks() for row in _rows(block))
        try:
            for fields in csv.reader(rows):
                if len(fields) > _USER_ID and re.fullmatch("[0-9]{1,19}", fields[0]):
                    user_id = fields[_USER_ID]
                    print(fields[0], user_id if user_id.isdecimal() else "", sep=",")
        except csv.Error:
            sys.exit(f"{export.path}: it is not CSV as Postgres writes it")


def filter_exports(stem: str) -> None:
    """Rewrite the files that hold one of the ids on stdin."""
    unwanted = set(sys.stdin.buffer.read().split())
    _named(Path(stem), "filtered").unlink(missing_ok=True)
    filtered = Path(_named(Path(stem), "filtered").name)
    for export in _exports_of_hour(Path(stem)):
        try:
            with create(str(filtered), mode=0o600) as file:
                if export.is_gzip:
                    pack(file, _in_pieces(export.without(unwanted)))
                else:
                    file.writelines(export.without(unwanted))
                if not export.has_lost_rows:
                    continue
                file.flush()
                _give_rights(file.fileno(), like=export.status)
                sync_descriptor(file.fileno())
            filtered.replace(export.path.name)
            sync(os.curdir)
        finally:
            filtered.unlink(missing_ok=True)


class _Export:
    """An open file in Postgres's CSV, which may be gzipped."""

    def __init__(self, path: Path, file: io.BufferedReader) -> None:
        self.path = path
        self.status = os.fstat(file.fileno())
        self.is_gzip = file.peek(2).startswith(b"\x1f\x8b")
        self.has_lost_rows = False
        self._file = file

    def has_header(self) -> bool:
        return next(self._pieces(), b"").startswith(_HEADER)

    def without(self, unwanted: Set[bytes]) -> Iterator[bytes]:
        for block in self.blocks():
            # A line within a text may start with an id too, so a match calls for a closer look.
            if unwanted.isdisjoint(_LEADING_NUMBER.findall(b"\n" + block)):
                yield block
                continue
            kept = b"".join(row for row in _rows(block) if _id_of(row) not in unwanted)
            self.has_lost_rows |= len(kept) < len(block)
            yield kept

    def blocks(self) -> Iterator[bytes]:
        """Whole rows, about a megabyte at a time."""
        rest = b""
        for piece in self._pieces():
            rest += piece
            end = _end_of_rows(rest)
            yield rest[:end]
            rest = rest[end:]
            if len(rest) > _LONGEST_ROW:
                break
        if rest:
            self._end_early()

    def _pieces(self) -> Iterator[bytes]:
        self._file.seek(0)
        source = igzip.IGzipFile(fileobj=self._file) if self.is_gzip else self._file
        try:
            while piece := source.read(PIECE):
                yield piece
        except (EOFError, igzip.BadGzipFile, isal_zlib.IsalError):  # type: ignore[misc]
            self._end_early()

    def _end_early(self) -> None:
        if self.path.suffix != ".draft":
            sys.exit(f"{self.path}: it is damaged or cut short")
        self.has_lost_rows = True  # Nobody can tell whose the rest was.


def _exports_of_hour(stem: Path) -> Iterator[_Export]:
    """Each comes with its folder as the working one, which no link can then swap for another.

    An export may be a link to another disk, where the tweets must not stay. But a consumer may
    plant anything under our names, and that is left alone.
    """
    for kind in NAMES:
        name = _named(stem, kind)
        is_link = name.is_symlink()
        if kind == "filtered" or (is_link and kind == "draft") or not os.path.lexists(name):
            continue
        if not stat.S_ISREG(name.stat().st_mode):  # It fails if a link's disk is not mounted.
            continue
        path = name.resolve() if is_link else name
        os.chdir(path.parent)
        with open_regular(path.name) as file:
            export = _Export(path, file)
            if not is_link or export.has_header():
                yield export


def _give_rights(descriptor: int, like: os.stat_result) -> None:
    mode = like.st_mode & 0o777
    try:
        os.fchown(descriptor, -1, like.st_gid)
    except PermissionError:  # We are not in that group, and ours must not get its rights.
        mode &= ~0o070 | (mode & 0o007) << 3
    os.fchmod(descriptor, mode)


def _end_of_rows(data: bytes) -> int:
    """Where the last whole row ends: after a line break that is not within quotes."""
    end, quotes = len(data), data.count(b'"')
    while (line_end := data.rfind(b"\n", 0, end)) >= 0:
        quotes -= data.count(b'"', line_end, end)
        end = line_end
        if quotes % 2 == 0:
            break
    return line_end + 1


def _rows(block: bytes) -> Iterator[bytes]:
    lines: list[bytes] = []
    is_quoted = False
    for line in io.BytesIO(block):
        lines.append(line)
        is_quoted ^= line.count(b'"') % 2 == 1
        if not is_quoted:
            yield b"".join(lines)
            lines.clear()


def _id_of(row: bytes) -> bytes:
    """A program that has saved the export again may have quoted it."""
    return row[: row.find(b",")].strip(b'"')


def _named(stem: Path, kind: str) -> Path:
    return stem.with_name(NAMES[kind].format(stem.name))


def _in_pieces(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """Cut as a load cuts its export, since the gzipped bytes depend on that."""
    pending = bytearray()
    for block in blocks:
        pending += block
        while len(pending) >= PIECE:
            yield bytes(pending[:PIECE])
            del pending[:PIECE]
    if pending:
        yield bytes(pending)
