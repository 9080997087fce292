"""What `subset` and `redact` share: finding a delivered file's records, and writing a new file."""

from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from .feeder.rows import Rows
from .feeder.stored import COMPRESSIONS
from .packing import pack


class Record(NamedTuple):
    message_id: int
    line: int
    raw: bytes


def records_where(rows: Rows, is_wanted: pa.BooleanArray) -> list[Record]:
    """The records behind some of the rows, as they were delivered."""
    ids, lines = (rows.columns[name].filter(is_wanted) for name in ("message_id", "line"))
    raws = rows.block.records.take(rows.block.lines.searchsorted(lines))
    return list(map(Record, ids.to_pylist(), lines.to_pylist(), raws.to_pylist()))


def write_feed_file(path: Path, pieces: Iterable[bytes]) -> None:
    """Compressed as its name says."""
    compression, module = COMPRESSIONS.get(path.suffix.lower(), (None, ""))
    with path.open("wb") as file:
        if compression == "gzip":
            pack(file, pieces)
        elif compression:
            with import_module(module).open(file, "wb") as packed:
                packed.writelines(pieces)
        else:
            file.writelines(pieces)
