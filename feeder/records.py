"""Splits chunks into sound records and torn ones, strictly.

Arrow's parser would join a torn record to its neighbour, so it only gets what passes here.
"""

import re
from collections.abc import Generator, Iterator
from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from .buffers import slices_of
from .chunks import MAX_LINE_BYTES
from .faults import BadRecord, DamagedFileError, excerpt
from .feeds import REQUIRED
from .header import BOM, Header, parse_header
from .quoting import Positions, Quoting

_RECORD, _SKIPPED, _OTHER_HEADER = range(3)  # What a line can be.
_LINE = re.compile(rb".*\n")
_QUOTED = re.compile(rb'"[^"]*(?:""[^"]*)*"(?!")')


class Block(NamedTuple):
    records: pa.BinaryArray
    lines: Positions  # Where in the file each record starts.
    torn: list[BadRecord]

    def head(self, count: int) -> "Block":
        """The first `count` records, sound or torn."""
        if len(self.lines) + len(self.torn) <= count:
            return self
        last = sorted([*self.lines, *(record.line for record in self.torn)])[count - 1]
        lines = self.lines[self.lines <= last]
        torn = [record for record in self.torn if record.line <= last]
        return Block(self.records[: len(lines)], lines, torn)


class _TornError(Exception):
    """Its arguments are the cause and the detail."""


class _UnfinishedError(_TornError):
    """The chunk ends before the record does."""


def blocks(chunks: Iterator[bytearray], header: Header) -> Iterator[Block]:
    line, unfinished, seen = 1, bytearray(), 0
    try:
        for chunk in chunks:
            unfinished = unfinished + chunk if unfinished else chunk
            if unfinished.isspace():
                line, unfinished = line + unfinished.count(b"\n"), bytearray()
            elif len(unfinished) >= 2 * seen:  # Else a long record would be scanned over and over.
                taken, unfinished = unfinished, bytearray()  # None is left if it has a new header.
                line, unfinished = yield from _split(taken, line, header, at_end=False)
                seen = len(unfinished)
    except DamagedFileError as damage:
        line, _ = yield from _split(unfinished, line, header, at_end=True)
        if damage.cut_line:
            cut = BadRecord(line, "record is cut", str(damage), damage.cut_line)
            yield Block(slices_of(b"", [0]), np.arange(0), [cut])
        raise
    if unfinished:
        yield from _split(unfinished, line, header, at_end=True)


def _split(
    chunk: bytearray, first_line: int, header: Header, at_end: bool
) -> Generator[Block, None, tuple[int, bytearray]]:
    """Yields the chunk's block. Returns the line and bytes that the next chunk must finish."""
    quoting = Quoting(chunk, header.separator)
    offsets = quoting.offsets
    lines = slices_of(chunk, offsets)
    skipped = np.zeros(len(offsets), bool)

    @cache
    def layout(parity: int) -> tuple[Positions, Positions]:
        starts, sound = quoting.records(parity, len(header.names))
        sound &= np.diff(offsets[starts]) <= MAX_LINE_BYTES + 1
        unusual = _without_leading_id(chunk, offsets[starts[:-1]], header)
        if len(unusual):
            distinct = lines.take(starts[unusual]).dictionary_encode()
            kinds = np.array([_kind(raw, header) for raw in distinct.dictionary.tolist()])
            kinds = kinds[distinct.indices.to_numpy()]
            skipped[starts[unusual]] = kinds == _SKIPPED
            sound[unusual] &= kinds == _RECORD
            sound |= skipped[starts[:-1]] & (np.diff(starts) == 1)
        return starts, np.flatnonzero(np.append(~sound, True))  # The last is open, or the end.

    is_start = np.zeros(len(offsets), bool)
    torn = []
    has_other_header = False
    line = 0
    while True:
        # Take the run of sound records from here on, and look closely at the one that ends it.
        starts, doubtful = layout(quoting.parity[line])
        first = starts.searchsorted(line)
        last = doubtful[doubtful.searchsorted(first)]
        is_start[starts[first : last + 1]] = True
        line = int(starts[last])
        if line == len(lines):
            break
        start = int(offsets[line])
        raw = bytes(chunk[start : offsets[line + 1]])
        try:
            kind = _kind(raw, header)
            if kind == _RECORD:
                line = int(offsets.searchsorted(_record_end(chunk, start, header)))
                continue
            if kind == _OTHER_HEADER:
                if has_other_header := _next_record_fits(chunk, start, header):
                    break
                raise _TornError("header is torn", excerpt(raw))
        except _TornError as error:
            if isinstance(error, _UnfinishedError) and not at_end:
                break
            cause, detail = error.args
            if b'\\"' in raw:
                cause += ", in a line that escapes quotes with backslashes"
            torn.append(BadRecord(first_line + line, cause, detail, raw))
        skipped[line] = True
        line += 1

    starts = np.flatnonzero(is_start)
    records, keep = slices_of(chunk, offsets[starts]), ~skipped[starts[:-1]]
    kept = records if keep.all() else records.filter(keep)
    yield Block(kept, first_line + starts[:-1][keep], torn)
    if has_other_header:
        raise DamagedFileError(f"line {first_line + line} is a header with other columns")
    return first_line + line, chunk[offsets[line] :]


def _record_end(chunk: bytearray, start: int, header: Header) -> int:
    """Walk one record. Unlike the bitmaps, this knows that a quote within a field is text."""
    separator = header.separator.encode()
    limit = start + MAX_LINE_BYTES
    at = start
    for number, name in enumerate(header.names, 1):
        if chunk.startswith(b'"', at):
            field = _QUOTED.match(chunk, at, limit + 1)
            if field is None:
                fault = _TornError if len(chunk) > limit else _UnfinishedError
                raise fault("quote is never closed", f"{name} {excerpt(chunk[at : at + 61])}")
            if not chunk.startswith((separator, b"\n", b"\r\n", b"\r\r\n"), field.end()):
                raise _TornError("text follows a closing quote", f"{name} {excerpt(field[0])}")
            at = field.end()
        else:
            line_end = chunk.index(b"\n", at)
            at = found if (found := chunk.find(separator, at, line_end)) >= 0 else line_end
        if not chunk.startswith(separator, at):
            if number < len(header.names):
                raise _TornError("too few fields", f"{number} of {len(header.names)}")
            if at > limit:
                raise _TornError("record is too long", "over 1 MiB")
            return chunk.index(b"\n", at) + 1
        at += 1
    raise _TornError("too many fields", f"more than {len(header.names)}")


def _without_leading_id(chunk: bytearray, starts: Positions, header: Header) -> Positions:
    """Nearly every tweet starts with a digit. Only the other lines can be blank, or headers."""
    data = np.frombuffer(chunk, np.uint8)
    first = data[starts + (data[starts] == ord('"'))]
    return np.flatnonzero((first - ord("0") > 9) | (first == header.raw.lstrip(b'"')[0]))


def _kind(raw: bytes, header: Header) -> int:
    other = parse_header(header.feed, raw)
    if other is None or other.lacking(REQUIRED):
        blanks = f" \t\r\n{header.separator}".encode()
        return _RECORD if raw.removeprefix(BOM).replace(b'""', b"").strip(blanks) else _SKIPPED
    is_repeated = (other.separator, other.columns) == (header.separator, header.columns)
    return _SKIPPED if is_repeated else _OTHER_HEADER


def _next_record_fits(chunk: bytearray, start: int, header: Header) -> bool:
    """Whether the line at `start` is a real header. Headers get torn too."""
    lines = _LINE.finditer(chunk, start)
    other = parse_header(header.feed, bytes(next(lines)[0]))
    if not other or (len(other.names) == len(header.names) and header.raw.startswith(other.raw)):
        return False  # It is cut within its last name.
    for line in lines:
        kind = _kind(bytes(line[0]), header)
        if kind == _OTHER_HEADER or line.start() - start > MAX_LINE_BYTES:
            return False
        if kind == _RECORD:
            try:
                return bool(_record_end(chunk, line.start(), other))
            except _UnfinishedError:
                break
            except _TornError:
                return False
    raise _UnfinishedError("header is torn", "no whole record follows it")
