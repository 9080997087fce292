"""Finds a file's header, and from it the separator and the place of each column."""

import csv
import re
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from .faults import DamagedFileError, excerpt
from .feeds import ESSENTIAL, NOT_STORED, REQUIRED, producer_names

SEPARATORS = "\t,;|"
_BETWEEN = "tabs, commas, semicolons or bars"
MAX_TITLE_LINES = 1000
BOM = b"\xef\xbb\xbf"
_TWEET_DATA = re.compile(rb"\d{10}|\d:\d\d")  # An id or a time of day, which no header holds.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_LINE = re.compile(rb"([^\r\n]*)(\r{0,2}\n|\r)")


class Header(NamedTuple):
    feed: str
    raw: bytes
    separator: str
    names: list[str]
    columns: list[str | None]  # For each name, the column of final_db that it fills.
    line: int = 0
    null_markers: tuple[str, ...] = ()  # The file's own ways to write NULL.

    def name_of(self, column: str) -> str:
        return self.names[self.columns.index(column)]

    def lacking(self, columns: tuple[str, ...]) -> list[str]:
        expected = producer_names(self.feed)
        return [expected[column] for column in columns if column not in self.columns]

    def unknown(self) -> list[str]:
        pairs = zip(self.names, self.columns, strict=True)
        return [excerpt(name) for name, column in pairs if not (column or NOT_STORED.match(name))]

    def notes(self) -> list[str]:
        missing = self.lacking(tuple(producer_names(self.feed)))
        found = {"missing": missing, "unknown": self.unknown()}
        notes = [f"{what} columns: {', '.join(names)}" for what, names in found.items() if names]
        if f"{self.separator} ".encode() in self.raw:
            notes.append("spaces follow the header's separators; any before a text are part of it")
        return notes

    def renaming(self) -> str | None:
        """What is wrong, if a column seems to go by another name."""
        lacking, unknown = ", ".join(self.lacking(ESSENTIAL)), ", ".join(self.unknown())
        if lacking and unknown:
            return f"its header lacks {lacking}, and has the unknown {unknown}"
        return None


def find_header(start: bytes | bytearray, feed: str) -> Header:
    """The first line that names the id and the time."""
    first = bytes(start[:16])
    if not first.removeprefix(BOM):
        raise DamagedFileError("it is empty: it has no header")
    nearest = None
    for found in islice(_LINE.finditer(start), MAX_TITLE_LINES):
        if header := parse_header(feed, bytes(found[1])):
            header = header._replace(line=start.count(b"\n", 0, found.start()) + 1)
            if header.lacking(REQUIRED):
                nearest = nearest or header
                continue
            if found[2] == b"\r":
                raise DamagedFileError("its header ends in a bare CR; rows must end in LF or CRLF")
            for column in filter(None, header.columns):
                if header.columns.count(column) > 1:
                    raise DamagedFileError(f"its header has more than one column for {column}")
            return header
    if nearest:
        lacking = " or ".join(nearest.lacking(REQUIRED))
        raise DamagedFileError(f"its header, in line {nearest.line}, has no {lacking} column")
    if re.match(rb"\xff\xfe|\xfe\xff|\0?(?:[ -~]\0){4}", first):
        raise DamagedFileError("it is in UTF-16, and must be saved in UTF-8")
    wanted = " and ".join(producer_names(feed)[column] for column in REQUIRED)
    # Nothing of it is quoted: the name may be a link to a private file.
    raise DamagedFileError(f"it has no header: no line names {wanted} in UTF-8, between {_BETWEEN}")


@lru_cache(4)
def parse_header(feed: str, line: bytes) -> Header | None:
    """None unless the line names two known columns, and holds no tweet's data."""
    raw = line.removeprefix(BOM).rstrip(b"\r\n")
    if len(raw) > csv.field_size_limit() or b"\r" in raw or _TWEET_DATA.search(raw):
        return None
    text = _CONTROLS.sub("\ufffd", raw.decode(errors="replace"))  # Reasons quote the names.
    known = {alias: pair[0] for pair in producer_names(feed).items() for alias in pair}
    for separator in filter(text.__contains__, SEPARATORS):
        fields = next(csv.reader([text], delimiter=separator, skipinitialspace=True))
        names = [re.sub(r"[\s-]", "_", field.strip().lower()) for field in fields]
        if len(known.keys() & names) > 1:
            return Header(feed, raw, separator, names, [known.get(name) for name in names])
    return None
