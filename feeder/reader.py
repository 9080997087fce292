"""Reads one file from start to end, and accounts for each of its records."""

import os
import re
import stat
import traceback
from collections import Counter
from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass
from itertools import chain, islice

from .chunks import Chunks
from .faults import DamagedFileError
from .feeds import ESSENTIAL
from .fields import null_markers, split_fields
from .folder import version
from .header import Header, find_header
from .records import Block, blocks
from .rows import ROUNDINGS, Rows, typed_rows
from .stored import COMPRESSIONS, compression_of

# Where it may, the reader stops after this many bad records, or bytes of them.
GIVE_UP_RECORDS = 100_000
GIVE_UP_BYTES = 64 << 20
COUNTS = ("rows", "rejected", "repaired", "rounded_ids", "corrected_times")
_HELD_BLOCKS = 5
_HELD_BAD_BYTES = 1 << 20
_ID = re.compile(rb"\d{15}")
_SWAP: dict[str | None, str] = {"latitude": "longitude", "longitude": "latitude"}


@dataclass
class FileReader:
    path: str
    feed: str
    max_rows: int | None = None
    _: KW_ONLY
    accepted: bool = False  # Slower, but yields all that is readable in a bad file.
    may_give_up: bool = False

    def __post_init__(self) -> None:
        self.swapped = False
        self._rounded_by: str | None = None
        self.error: str | None = None
        self._reset()

    def __iter__(self) -> Iterator[Rows]:
        self._version = version(self.path)
        try:
            if not stat.S_ISREG(os.stat(self.path).st_mode):
                raise OSError(0, "not a regular file")
            may_need_mending = self.feed == "cga" or self.accepted
            yield from self._read_mended() if may_need_mending else self._read(self.max_rows)
        except OSError as error:
            self.error = f"it cannot be read: {error.strerror}"
        except Exception as error:  # Postgres would pass on nothing but an exit code.
            traceback.print_exc()
            self.error = f"the feeder failed on it with {type(error).__name__}; see the server log"
        if version(self.path) != self._version:
            self.error = "it changed while it was being read"

    def report(self) -> dict[str, object]:
        """The closing account, once all rows are read."""
        return {
            "size": self._version[0],
            "mtime_ns": self._version[1],
            "checksum": None if self.error else self._chunks.checksum,
            "missing": bool(self.error) and not os.path.lexists(self.path),
            **{name: self.tally[name] for name in COUNTS},
            "notes": self.notes,
            "rounded_user_lines": self.rounded_user_lines,
            "gave_up": self._gave_up,
            "is_cut": self.is_cut,
            "damage": "; ".join(self._damage) or None,
            "error": self.error,
        }

    def _reset(self) -> None:
        self.tally: Counter[str] = Counter()
        self.notes: list[str] = []
        self.rounded_user_lines: list[int] = []
        self._damage: list[str] = []
        self._gave_up = self.is_cut = False
        self._last_rejected_line = 0
        self._chunks = Chunks(self.path, salvage=self.accepted)

    def _read_mended(self) -> Iterator[Rows]:
        """Only the whole file shows swaps or rounding. A small one is kept, to be read once."""
        held: list[Rows] = []
        for count, rows in enumerate(self._read(max_rows=None)):
            is_usual = count < _HELD_BLOCKS and self.tally["bad_bytes"] < _HELD_BAD_BYTES
            held = [*held, rows] if is_usual else []
        lats, lons = self.tally["latitude_beyond_90"], self.tally["longitude_beyond_90"]
        self.swapped = self.feed == "cga" and lats >= max(10, 10 * lons)
        self._rounded_by = self._what_rounded_keys()
        if self.swapped or self._rounded_by or self.max_rows or not held:
            held = []
            self._reset()
            yield from self._read(self.max_rows)
        else:
            yield from held

    def _read(self, max_rows: int | None) -> Iterator[Rows]:
        try:
            self.header, source = _open(self._chunks, self.feed)
            self.notes += self.header.notes()
            if renaming := self.header.renaming():
                self._damage.append(renaming)
            if self.accepted or not renaming:
                yield from self._rows(source, max_rows)
            self.is_cut = self._ends_within_a_record()
        except DamagedFileError as damage:
            self._damage.append(str(damage))
        if program := self._rounded_by or self._what_rounded_keys():
            kept, _ = ROUNDINGS[program]
            self._damage.append(f"{program} saved it: its ids have only zeros after {kept} digits")
        found = {
            "lat and lon were swapped, and are put right": self.swapped,
            f"title lines skipped: {self.tally['titles']}": self.tally["titles"],
            "the last line has no row end": self._chunks.open_line,
            "it is cut, or still growing": self.is_cut,
        }
        self.notes += filter(found.get, found)

    def _rows(self, source: Iterator[Block], limit: int | None) -> Iterator[Rows]:
        header = self.header
        if self.swapped:
            header = header._replace(columns=[_SWAP.get(name, name) for name in header.columns])
        first = next(source)
        fields = split_fields(first, header)
        later = (split_fields(block, header) for block in self._later_blocks())
        if markers := null_markers(chain([fields], later)):
            header = header._replace(null_markers=markers)
            self.notes.append(f"NULL is written as {' or '.join(markers)}")
        for block in chain([first], source):
            if limit:
                block = block.head(limit - self._records_read())
            if markers or block is not first:
                fields = split_fields(block, header)
            rows = typed_rows(fields, header, self.tally, self._rounded_by)
            # Above the header stand titles, but also tweets that threads wrote there.
            bad = [each for each in rows.bad if each.line >= header.line or _ID.search(each.raw)]
            self.tally.update(record.outcome for record in bad)
            self.tally["titles"] += len(rows.bad) - len(bad)
            self.tally["bad_bytes"] += sum(len(record.raw) for record in bad)
            rejected = (record.line for record in bad if record.outcome == "rejected")
            self._last_rejected_line = max(rejected, default=0)
            self.rounded_user_lines += rows.rounded_user_lines
            yield rows._replace(bad=bad)
            if self._records_read() == limit:
                return
            if self.may_give_up and self.is_hopeless():
                self._gave_up = True
                raise DamagedFileError(f"reading stopped after {self._records_read():,} records")

    def _ends_within_a_record(self) -> bool:
        """An editor may leave out the last row end, so that alone shows nothing."""
        last = self._chunks.open_line.strip()
        if not last:
            return False
        if self._chunks.lines == self.header.line:
            return bool(self.header.lacking(ESSENTIAL))
        ends_in_bare_text = self.header.columns[-1] == "tweet_text" and not last.endswith(b'"')
        return ends_in_bare_text or self._last_rejected_line == self._chunks.lines

    def _later_blocks(self) -> Iterator[Block]:
        """All but the first, from a reading of their own: holding them could take a gigabyte."""
        yield from islice(_open(Chunks(self.path, self.accepted), self.feed)[1], 1, None)

    def _records_read(self) -> int:
        return self.tally["rows"] + self.tally["rejected"]

    def _what_rounded_keys(self) -> str | None:
        for program, (_, least) in ROUNDINGS.items():
            if self.tally[program] >= least and 10 * self.tally[program] >= 9 * self.tally["keys"]:
                return program
        return None

    def is_hopeless(self) -> bool:
        bad = self.tally["rejected"] + self.tally["repaired"]
        return bad >= GIVE_UP_RECORDS or self.tally["bad_bytes"] >= GIVE_UP_BYTES


def _open(chunks: Chunks, feed: str) -> tuple[Header, Iterator[Block]]:
    source = iter(chunks)
    start = next(source, bytearray())
    if inner := compression_of(bytes(start[:16])):
        outer, _ = COMPRESSIONS.get(os.path.splitext(chunks.path)[1].lower(), (None, None))
        if outer:
            raise DamagedFileError(f"it is compressed twice, with {inner} and then {outer}")
        raise DamagedFileError(f"it is compressed with {inner}, which its name does not say")
    header = find_header(start, feed)
    return header, blocks(chain([start], source), header)
