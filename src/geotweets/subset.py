"""Copies some tweets' records, byte for byte, into a data folder of their own."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from .errors import GeotweetsError
from .feed_files import Record, records_where, write_feed_file
from .feeder.fields import repair
from .feeder.header import Header
from .feeder.reader import FileReader


@dataclass(frozen=True)
class SourceFile:
    data_dir: Path
    path: str

    def replies_to(self, ids: set[int]) -> set[int]:
        # A file that passed through a spreadsheet has them rounded to doubles.
        spellings = pa.array({str(each) for one in ids for each in (one, int(float(one)))})
        _, found = self._search("reply_to_tweet_id", spellings)
        return {each.message_id for each in found}

    def copy(self, ids: set[int], folder: Path, too_many_bad: Callable[[int], bool]) -> set[int]:
        """Write every record of these tweets to the same path in `folder`. Returns those found."""
        reader, found = self._search("message_id", pa.array(ids, pa.int64()))
        if not found:
            return set()
        header, records = reader.header, pa.array([each.raw for each in found], pa.binary())
        mended, damaged = repair(records)
        if too_many_bad(len(damaged)):
            records = mended
        row_end = b"\r\n" if records[0].as_py().endswith(b"\r\n") else b"\n"
        # So few rows could not show a swap again, so their header tells the truth.
        first_line = (_with_swapped_names(header) if reader.swapped else header.raw) + row_end
        (folder / self.path).parent.mkdir(parents=True, exist_ok=True)
        write_feed_file(folder / self.path, [b"".join([first_line, *records.to_pylist()])])
        return {each.message_id for each in found}

    def _search(self, column: str, values: pa.Array) -> tuple[FileReader, list[Record]]:
        """Only a bad file is read as an accepted one, which takes more than twice as long."""
        feed = self.path.partition("/")[0]
        for accepted in (False, True):
            reader = FileReader(str(self.data_dir / self.path), feed, accepted=accepted)
            found = list(_find(reader, column, values))
            if not reader.report()["damage"]:
                break
        return reader, found


def _find(reader: FileReader, column: str, values: pa.Array) -> Iterator[Record]:
    """The record of each row that has one of these values."""
    for rows in reader:
        if column in rows.columns:
            yield from records_where(rows, pc.is_in(rows.columns[column], values))
    if reader.error:
        raise GeotweetsError(
            f"{reader.path}: {reader.error}",
            "Run this where the data folder can be read, or name a copy with --data-dir.",
        )


def _with_swapped_names(header: Header) -> bytes:
    names = list(header.names)
    lat, lon = header.columns.index("latitude"), header.columns.index("longitude")
    names[lat], names[lon] = names[lon], names[lat]
    return header.separator.join(names).encode()
