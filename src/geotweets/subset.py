"""Copies some tweets' records, byte for byte, into a data folder of their own."""

import gzip
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from .errors import GeotweetsError
from .feeder.chunks import chunks
from .feeder.faults import DamagedFileError
from .feeder.fields import repair
from .feeder.header import Header, find_header
from .feeder.reader import FileReader
from .feeder.records import blocks

# However few its records, a file may have this many that need repair.
_TOLERATED_REPAIRS = 10


@dataclass(frozen=True)
class SourceFile:
    data_dir: Path
    path: str

    def replies_to(self, ids: set[int]) -> set[int]:
        # A file that passed through a spreadsheet has them rounded to doubles.
        spellings = pa.array({str(each) for one in ids for each in (one, int(float(one)))})
        found = self._find(self._reader(), "reply_to_tweet_id", spellings)
        return {message_id for _, message_id in found}

    def copy(self, ids: set[int], folder: Path) -> set[int]:
        """Write every record of these tweets to the same path in `folder`. Returns those found."""
        reader = self._reader()
        found = dict(self._find(reader, "message_id", pa.array(ids, pa.int64())))
        if not found:
            return set()
        header, records = self._records_at(set(found))
        mended, damaged = repair(records)
        if len(damaged) > _TOLERATED_REPAIRS:
            records = mended
        row_end = b"\r\n" if records[0].as_py().endswith(b"\r\n") else b"\n"
        # So few rows could not show a swap again, so their header tells the truth.
        first_line = (_with_swapped_names(header) if reader.swapped else header.raw) + row_end
        _write(folder / self.path, b"".join([first_line, *records.to_pylist()]))
        return set(found.values())

    def _reader(self) -> FileReader:
        feed = self.path.partition("/")[0]
        return FileReader(str(self.data_dir / self.path), feed, accepted=True)

    def _find(self, reader: FileReader, column: str, values: pa.Array) -> Iterator[tuple[int, int]]:
        """The line and the id of each row that has one of these values."""
        for rows in reader:
            if column in rows.columns:
                found = pa.table(rows.columns).filter(pc.is_in(rows.columns[column], values))
                yield from zip(*(found[n].to_pylist() for n in ("line", "message_id")), strict=True)
        if reader.error:
            raise GeotweetsError(
                f"{reader.path}: {reader.error}",
                "Run this where the data folder can be read, or name a copy with --data-dir.",
            )

    def _records_at(self, lines: set[int]) -> tuple[Header, pa.BinaryArray]:
        reader = self._reader()
        source = chunks(reader.path, salvage=True)
        start = next(source)
        header = find_header(start, reader.feed)
        records: list[bytes] = []
        with suppress(DamagedFileError):  # An accepted file is good as far as it goes.
            for block in blocks(chain([start], source), header):
                wanted = pc.is_in(pa.array(block.lines), pa.array(lines))
                records += block.records.filter(wanted).to_pylist()
                if len(records) == len(lines):
                    break
        return header, pa.array(records, pa.binary())


def _with_swapped_names(header: Header) -> bytes:
    names = list(header.names)
    lat, lon = header.columns.index("latitude"), header.columns.index("longitude")
    names[lat], names[lon] = names[lon], names[lat]
    return header.separator.join(names).encode()


def _write(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzip.compress(data, mtime=0) if path.suffix.lower() == ".gz" else data)
