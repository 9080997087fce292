"""Reads a list of tweet ids or user ids, as people and programs save one.

A list is read whole or refused: a lost id would never be erased, and a wrong one erases a stranger.
Each form of list gives its entries as text, a batch at a time, and `to_ids` makes ids of them.
"""

import io
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from ..errors import GeotweetsError
from ..feeder.faults import DamagedFileError
from ..feeder.rows import ROUNDINGS, has_only_zeros_after
from ..feeder.stored import COMPRESSIONS, compression_of, inflated
from .entries import (
    BATCH_SIZE,
    ROUNDING_HINT,
    TWEETS,
    USERS,
    Batch,
    IdList,
    Ids,
    Kind,
    column_of,
    counted_from,
    to_ids,
)
from .text import from_text

__all__ = ["TWEETS", "USERS", "IdList", "Ids", "as_ids", "read_list"]

MAX_IDS = 10_000_000


def read_list(source: Path | io.BufferedReader, kind: Kind) -> IdList:
    """From a file, a folder of Parquet files, or a stream such as stdin."""
    name = source if isinstance(source, Path) else "stdin"
    listed, count = IdList(), 0
    try:
        for batch in _entries(source, kind, listed):
            if (count := count + len(batch.entries)) > MAX_IDS:
                raise GeotweetsError(f"it has more than {MAX_IDS:,} ids.", "Split the list.")
            listed.batches.append(to_ids(batch, kind, listed))
        listed.ids = _distinct([batch.entries for batch in listed.batches])
        _refuse_rounded(listed.ids)
    except GeotweetsError as error:
        raise GeotweetsError(f"Cannot use {name}: {error}", error.hint) from None
    except DamagedFileError as error:
        raise GeotweetsError(f"Cannot read {name}: {error}.") from None
    except (OSError, pa.ArrowException) as error:
        raise GeotweetsError(f"Cannot read {name}: {str(error).splitlines()[0]}") from None
    return listed


def as_ids(given: Iterable[int | str]) -> Ids:
    """Tweet ids or links that a program holds, sorted and without repeats."""
    if not (isinstance(given, np.ndarray) and given.dtype == np.int64):
        texts = pa.array((str(each).strip() for each in given), pa.large_string())
        batch = Batch(texts, counted_from(1, len(texts)), "ids, entry")
        given = to_ids(batch, TWEETS, IdList()).entries
    return _distinct([given])


def _distinct(parts: list[Ids]) -> Ids:
    """np.unique takes several times the memory."""
    ids = np.concatenate([np.empty(0, np.int64), *parts])
    ids.sort()
    is_new = np.append(True, ids[1:] != ids[:-1])
    return ids if is_new.all() else ids[is_new]


def _refuse_rounded(ids: Ids) -> None:
    """As for a feed file, but among the long ids alone: many users have short ones."""
    for program, (digits, least) in ROUNDINGS.items():
        long = ids[ids.searchsorted(10**digits) :]
        parts = np.array_split(long, len(long) // BATCH_SIZE + 1)
        rounded = sum(np.count_nonzero(has_only_zeros_after(digits, part)) for part in parts)
        if rounded >= least and 10 * rounded >= 9 * len(long):
            cause = f"{rounded:,} of its ids have only zeros after {digits} digits"
            raise GeotweetsError(f"{program} saved it: {cause}.", ROUNDING_HINT)
    long = ids[ids.searchsorted(10**17) :]
    if len(long) >= 3 and not any(each % 1000 for each in long):
        raise GeotweetsError(f"its long ids all end in 000, such as {long[0]}.", ROUNDING_HINT)


def _entries(source: Path | io.BufferedReader, kind: Kind, listed: IdList) -> Iterator[Batch]:
    if not isinstance(source, Path):
        yield from _from_stream(source, kind, listed)
    elif source.is_dir():
        from pyarrow.dataset import dataset  # Only now, as it is slow to import.

        for path in sorted(dataset(source).files):
            yield from _from_parquet(path, kind, f"{Path(path).relative_to(source)}, row")
    else:
        with source.open("rb") as file:
            yield from _from_stream(file, kind, listed)


def _from_stream(file: io.BufferedReader, kind: Kind, listed: IdList) -> Iterator[Batch]:
    """The first bytes tell the form, since stdin has no name."""
    start = file.peek()
    if start.startswith(b"PAR1"):
        if not file.seekable():
            raise GeotweetsError("Parquet cannot be read from a pipe.", "Name the file.")
        yield from _from_parquet(file, kind, "row")
    elif (compression := compression_of(start)) == "zip":
        hint = "Unpack it, or save the sheet as CSV with the ids as text."
        raise GeotweetsError("it is a zip file or a workbook.", hint)
    elif compression:
        [suffix] = (each for each, (name, _) in COMPRESSIONS.items() if name == compression)
        pieces = _Pieces(inflated(file, suffix, BATCH_SIZE, salvage=False))
        yield from from_text(io.BufferedReader(pieces), kind, listed)
    else:
        yield from from_text(file, kind, listed)


class _Pieces(io.RawIOBase):
    """Pieces of bytes, as a file."""

    def __init__(self, pieces: Iterator[bytes]) -> None:
        self._pieces, self._piece = filter(None, pieces), io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if count := self._piece.readinto(buffer):
            return count
        self._piece = io.BytesIO(next(self._pieces, b""))
        return self._piece.readinto(buffer)


def _from_parquet(file: str | io.BufferedReader, kind: Kind, unit: str) -> Iterator[Batch]:
    from pyarrow.parquet import ParquetFile

    parquet, row = ParquetFile(file), 1
    if (column := column_of(parquet.schema_arrow.names, kind)) is None:
        raise GeotweetsError(f"it has no column {kind.columns[0]}.", kind.hint)
    name = parquet.schema_arrow.names[column]
    if pa.types.is_floating(parquet.schema_arrow.types[column]):
        raise GeotweetsError(f"its column {name} holds floats.", ROUNDING_HINT)
    for batch in parquet.iter_batches(BATCH_SIZE, columns=[name]):
        yield Batch(batch[name].cast(pa.string()), counted_from(row, len(batch)), unit)
        row += len(batch)
