"""Reads one file from start to end, and accounts for each of its records."""

import os
import re
import stat
import traceback
from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import KW_ONLY, InitVar, dataclass, field, replace
from itertools import chain

from .ahead import ahead
from .chunks import chunks
from .faults import BadRecord, DamagedFileError
from .folder import version
from .header import Header, find_header
from .records import blocks
from .rows import Rows, typed_rows

# Where it may, the reader stops after this many bad records, or bytes of them.
GIVE_UP_RECORDS = 100_000
GIVE_UP_BYTES = 64 << 20
_HELD_BLOCKS = 8
_SWAP: dict[str | None, str] = {"latitude": "longitude", "longitude": "latitude"}


@dataclass
class FileReader:
    path: str
    feed: str
    max_rows: int | None = None
    max_bad_percent: InitVar[float | None] = 0
    _: KW_ONLY
    accepted: bool = False  # Slower, but yields all that precedes damage.
    may_give_up: bool = False

    tally: Counter[str] = field(default_factory=Counter, init=False)
    notes: list[str] = field(default_factory=list, init=False)
    swapped: bool = field(default=False, init=False)
    gave_up: bool = field(default=False, init=False)
    damage: str | None = field(default=None, init=False)
    error: str | None = field(default=None, init=False)

    def __post_init__(self, max_bad_percent: float | None) -> None:
        self.accepted |= max_bad_percent is None
        self.may_give_up |= bool(max_bad_percent)

    def __iter__(self) -> Iterator[Rows]:
        self.version = version(self.path)
        try:
            if not stat.S_ISREG(os.stat(self.path).st_mode):
                raise OSError(0, "not a regular file")
            yield from self._read_cga() if self.feed == "cga" else self._read(self.max_rows)
        except OSError as error:
            self.error = f"it cannot be read: {error.strerror}"
        except Exception as error:  # Postgres would pass on nothing but an exit code.
            traceback.print_exc()
            self.error = f"the feeder failed on it with {error!r}; the server log has more"
        if version(self.path) != self.version:
            self.error = "it changed while it was being read"

    def report(self) -> dict[str, object]:
        """The closing account, once all rows are read."""
        counts = ("rows", "rejected", "repaired", "rounded_ids", "corrected_times")
        return {
            "size": self.version[0],
            "mtime_ns": self.version[1],
            "missing": bool(self.error) and not os.path.lexists(self.path),
            **{name: self.tally[name] for name in counts},
            "notes": self.notes,
            "checksum": None,
            "gave_up": self.gave_up,
            "damage": self.damage,
            "error": self.error,
        }

    def _read_cga(self) -> Iterator[Rows]:
        """Only the whole file shows a swap. A usual one is held meanwhile, and read just once."""
        held = deque(self._read(max_rows=None), maxlen=_HELD_BLOCKS)
        lats, lons = self.tally["latitude_beyond_90"], self.tally["longitude_beyond_90"]
        self.swapped = lats >= max(10, 10 * lons)
        if not self.swapped and not self.max_rows and len(held) < _HELD_BLOCKS:
            yield from held
            return
        held.clear()
        yield from self._read(self.max_rows)

    def _read(self, max_rows: int | None) -> Iterator[Rows]:
        self.tally, self.notes, self.damage, self.gave_up = Counter(), [], None, False
        try:
            with ahead(chunks(self.path, salvage=self.accepted), 2) as source:
                start = next(source, b"")
                header = find_header(start, self.feed)
                self.notes += header.notes()
                if self.swapped:
                    header = replace(header, columns=[_SWAP.get(c, c) for c in header.columns])
                    self.notes.append("lat and lon were swapped, and are put right")
                yield from self._rows(chain([start], source), header, max_rows)
        except DamagedFileError as damage:
            self.damage = str(damage)
        if self.tally["titles"]:
            self.notes.append(f"title lines skipped: {self.tally['titles']}")

    def _rows(self, source: Iterator[bytes], header: Header, limit: int | None) -> Iterator[Rows]:
        for block in blocks(source, header):
            if limit and len(block.records) + len(block.torn) > limit - self._records_read():
                block = block.head(limit - self._records_read())
            rows = typed_rows(block, header)
            for record in rows.bad:
                if header.is_reordered_by(record.raw):
                    raise DamagedFileError(f"line {record.line} has the columns in another order")
            bad = [record for record in rows.bad if not _is_title(record, header)]
            self.tally.update(rows.tally)
            self.tally.update(record.outcome for record in bad)
            self.tally["titles"] += len(rows.bad) - len(bad)
            self.tally["bad_bytes"] += sum(len(record.raw) for record in bad)
            yield rows._replace(bad=bad)
            if self._records_read() == limit:
                return
            if self.may_give_up and self._is_hopeless():
                self.gave_up = True
                raise DamagedFileError(f"reading stopped after {self._records_read():,} records")

    def _records_read(self) -> int:
        return self.tally["rows"] + self.tally["rejected"]

    def _is_hopeless(self) -> bool:
        bad = self.tally["rejected"] + self.tally["repaired"]
        return bad >= GIVE_UP_RECORDS or self.tally["bad_bytes"] >= GIVE_UP_BYTES


def _is_title(record: BadRecord, header: Header) -> bool:
    """Threads may write tweets before the header. A line with an id in it is no title."""
    return record.line < header.line and not re.search(rb"\d{15}", record.raw)
