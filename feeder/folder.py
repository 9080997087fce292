"""Finds the feed files in a data folder, and their versions."""

import errno
import os
import re
from collections.abc import Iterator
from datetime import datetime
from typing import Literal, NamedTuple

_HOUR = r"(\d{4})_(\d\d?)_(\d\d?)_(\d\d?)"
_NAME = re.compile(rf"{_HOUR}\.[ct]sv(?:\.gz|\.zst|\.bz2|\.xz)?\Z", re.ASCII | re.IGNORECASE)
_FIND_HOUR = {"cga": _NAME.search, "sbg": _NAME.match}  # CGA's may follow any prefix.
_ANY_HOUR = re.compile(_HOUR.replace("_", "[-_]") + r"(?!\d)", re.ASCII)
_NOT_UTF8 = re.compile("[\udc80-\udcff]")  # As Python keeps such bytes in a name.
FEEDS = tuple(_FIND_HOUR)
_HIDDEN = (".", "~$")  # Snapshots, and what macOS and Office leave behind.


class Entry(NamedTuple):
    """A feed file; or with no hour an ignored file, and with no path a feed that is absent."""

    path: str | None
    feed: str | None
    hour: datetime | None = None
    size: int | None = None
    mtime_ns: int | None = None
    named_hour: datetime | None = None  # In an ignored file's name.
    absence: Literal["missing", "empty"] | None = None


def version(path: str) -> tuple[int, int]:
    """Size and mtime. Where they cannot be had, reading the file will tell why."""
    try:
        status = os.stat(path)
    except OSError:
        return -1, -1
    return status.st_size, status.st_mtime_ns


def hour_of(name: str, feed: str) -> datetime | None:
    return _hour(_FIND_HOUR[feed](name))


def _hour(found: re.Match[str] | None) -> datetime | None:
    if not found or not "1970" <= found[1] < "9999":
        return None
    try:
        return datetime(int(found[1]), int(found[2]), int(found[3]), int(found[4]))
    except ValueError:
        return None


def entries(
    root: str, start: datetime = datetime.min, end: datetime = datetime.max
) -> Iterator[Entry]:
    """The feed files of the hours from `start` up to `end`, and every ignored file."""
    names = [name for name in os.listdir(root) if not name.startswith(_HIDDEN)]
    if not set(FEEDS) & set(names):
        raise OSError(f"{root} has neither cga/ nor sbg/")
    yield from (Entry(printable(name), None) for name in names if name not in FEEDS)
    for feed in FEEDS:
        if feed not in names:
            yield Entry(None, feed, absence="missing")
            continue
        folder = os.path.join(root, feed)
        with os.scandir(folder) as found:
            if next(found, None) is None:
                yield Entry(None, feed, absence="empty")
        for path, file in _walk(folder, feed, parents=()):
            hour = hour_of(file.name, feed)
            if hour is None or (not path.isascii() and _NOT_UTF8.search(path)):
                yield Entry(printable(path), feed, named_hour=_hour(_ANY_HOUR.search(file.name)))
            elif start <= hour < end:
                yield Entry(path, feed, hour, *version(file.path))


def _walk(
    folder: str, shown: str, parents: tuple[str, ...]
) -> Iterator[tuple[str, os.DirEntry[str]]]:
    real = os.path.realpath(folder)
    if real in parents:
        return
    with os.scandir(folder) as found:
        for entry in found:
            if entry.name.startswith(_HIDDEN):
                continue
            if _is_folder(entry) and entry.name != "lost+found":
                yield from _walk(entry.path, f"{shown}/{entry.name}", (*parents, real))
            else:
                yield f"{shown}/{entry.name}", entry


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        if entry.is_symlink():
            entry.stat()  # is_dir would say nothing of a dangling link.
    except OSError as error:
        if "." in entry.name or error.errno == errno.ELOOP:
            return False
        # It may well be a year's folder, on a disk that is not mounted.
        raise OSError(f"{entry.path} links to {os.readlink(entry)}: {error.strerror}") from None
    return entry.is_dir()


def printable(path: str) -> str:
    """For a path that is only shown. One that counts is stored, and must stay as it is."""
    text = os.fsencode(path).decode(errors="backslashreplace")
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda found: repr(found[0])[1:-1], text)
