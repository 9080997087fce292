"""Splits sound records into columns of text, exactly as written."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from .buffers import bounds_of, bytes_of, slices_of
from .faults import DamagedFileError
from .feeds import COLUMNS
from .header import BOM, Header
from .records import Block
from .values import TEXT, TIME, only

_NUL, _LF, _CR = b"\0\n\r"
_MARKERS = {"NA", "\\N"}
_RECORDS_THAT_SHOW_NULL = 1000
_NUMBERS_IDS_AND_FLAGS = {column.name for column in COLUMNS if column.kind not in (TEXT, TIME)}


class Fields(NamedTuple):
    block: Block
    texts: dict[str, pa.StringArray]  # By the columns of final_db. An empty field is null.
    repaired: list[int]


def repair(records: pa.BinaryArray) -> tuple[pa.BinaryArray, list[int]]:
    """Put U+FFFD for each NUL and whatever is not UTF-8. Also tells which records had any."""
    damaged = list(_not_text(records, 0))
    if not damaged:
        return records, damaged
    mended = records.to_pylist()
    for index in damaged:
        mended[index] = mended[index].decode(errors="replace").replace("\0", "\ufffd").encode()
    return pa.array(mended, pa.binary()), damaged


def split_fields(block: Block, header: Header) -> Fields:
    if not len(block.records):
        return Fields(block, {}, [])
    records, repaired = repair(block.records)
    # Arrow would end a row at a bare CR. No NUL is left by now, so NUL can stand in for it.
    data = bytearray(bytes_of(records).data).replace(b"\r", b"\0")
    octets, bounds = np.frombuffer(data, np.uint8), bounds_of(records)
    row_ends = bounds[1:] - bounds[0] - 1
    for _ in range(2):  # The CRs of a row end become blank lines.
        row_ends = row_ends[octets[row_ends - 1] == _NUL] - 1
        octets[row_ends] = _LF
    if data.startswith(BOM):  # Arrow would drop it, though here it is text.
        data = bytearray(b"\n") + data

    names = [column or str(place) for place, column in enumerate(header.columns)]
    wanted = list(filter(None, header.columns))
    # Arrow is quickest on blocks that fit the cache, but each must hold a whole record.
    block_size = (1 << 19) + int(np.diff(bounds).max())
    table = pyarrow.csv.read_csv(
        pa.BufferReader(pa.py_buffer(data)),
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=block_size),
        pyarrow.csv.ParseOptions(delimiter=header.separator, newlines_in_values=True),
        pyarrow.csv.ConvertOptions(
            include_columns=wanted,
            column_types=dict.fromkeys(wanted, pa.string()),
            null_values=["", *header.null_markers],
            quoted_strings_can_be_null=not header.null_markers,
            strings_can_be_null=True,
            check_utf8=False,
        ),
    )
    columns = dict(zip(wanted, table.combine_chunks().to_batches()[0].columns, strict=True))
    if _NUL in data:
        for text in map(bytes_of, columns.values()):
            if len(text) and text.min() == _NUL:
                text[text == _NUL] = _CR
    if header.null_markers:
        columns = {name: only(texts, pc.not_equal(texts, "")) for name, texts in columns.items()}
    return Fields(block, columns, repaired)


def null_markers(start: Iterator[Fields]) -> tuple[str, ...]:
    """R writes NA for NULL, and a database dump \\N. Such a file has no empty numbers."""
    seen: set[str] = set()
    left = _RECORDS_THAT_SHOW_NULL
    with suppress(DamagedFileError):  # The reader will get there too.
        while left and (fields := next(start, None)):
            block = fields.block.head(left)
            left -= len(block.records) + len(block.torn)
            names = _NUMBERS_IDS_AND_FLAGS & fields.texts.keys()
            columns = [fields.texts[name][: len(block.records)] for name in names]
            if any(texts.null_count for texts in columns):
                return ()
            seen.update(*(_MARKERS.intersection(texts.tolist()) for texts in columns))
    return tuple(sorted(seen))


def _not_text(records: pa.BinaryArray, first: int) -> Iterator[int]:
    """Find the records by halving, so that a few bad bytes cost only a few more checks."""
    data = bytes_of(records)
    with suppress(pa.ArrowInvalid):
        slices_of(data, [0, len(data)]).view(pa.string()).validate(full=True)
        if data.min(initial=1) != _NUL:
            return
    if half := len(records) // 2:
        yield from _not_text(records[:half], first)
        yield from _not_text(records[half:], first + half)
    else:
        yield first
