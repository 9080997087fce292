"""Encodes files as one stream for binary COPY.

COPY passes on nothing but rows, so some rows hold a `report` in JSON instead of a tweet: on a bad
record if they have a line, and else the closing account of a file.
"""

import json
import os
import struct
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
from pgpq import ArrowToPostgresBinaryEncoder

from .feeds import COLUMNS
from .reader import FileReader
from .values import CODES

SCHEMA = pa.schema(
    [
        ("hour_number", pa.int32()),
        ("file_rank", pa.int32()),
        ("line", pa.int32()),
        ("is_cga", pa.bool_()),
        ("report", pa.string()),
        *((name, pa.binary() if kind is CODES else kind.type) for name, kind, *_ in COLUMNS),
    ]
)
_FIELDS = list(zip(SCHEMA.names, SCHEMA.types, strict=True))
# Binary COPY buffers 1,000 rows, however long. Empty rows keep their mean length below this.
_MEAN_ROW_BYTES = 32 << 10
_SMALLINT_OID = 21
_nulls = lru_cache(32)(pa.nulls)


def stream(data_dir: str, files: list[dict[str, Any]]) -> Iterator[bytes]:
    encoder = ArrowToPostgresBinaryEncoder(SCHEMA)

    def encode(count: int, file: dict[str, Any], **columns: pa.Array) -> Iterator[bytes]:
        for name in ("hour_number", "file_rank"):
            columns[name] = pa.array(np.full(count, file[name], np.int32))
        columns["is_cga"] = pa.array(np.full(count, file["feed"] == "cga"))
        if codes := columns.get("data_source"):
            arrays = pa.array(map(_smallint_array, codes.dictionary.tolist()), pa.binary())
            columns["data_source"] = arrays.take(codes.indices)
        arrays = [columns.get(name) or _nulls(count, kind) for name, kind in _FIELDS]
        encoded = encoder.write_batch(pa.record_batch(arrays, schema=SCHEMA))
        yield encoded
        if (padding := len(encoded) // _MEAN_ROW_BYTES - count) > 0:
            yield from encode(padding, file)

    yield encoder.write_header()
    for file in files:
        reader = FileReader(
            os.path.join(data_dir, file["path"]),
            file["feed"],
            file["max_rows"],
            accepted=file["accepted"],
            may_give_up=file["may_give_up"],
        )
        for rows in reader:
            if len(rows.columns.get("line", ())):
                yield from encode(len(rows.columns["line"]), file, **rows.columns)
            if rows.bad:
                lines = pa.array([record.line for record in rows.bad], pa.int32())
                reports = [json.dumps(bad._asdict() | {"raw": bad.raw.hex()}) for bad in rows.bad]
                yield from encode(len(lines), file, line=lines, report=pa.array(reports))
        yield from encode(1, file, report=pa.array([json.dumps(reader.report())]))
    yield encoder.finish()


def _smallint_array(codes: list[int] | None) -> bytes | None:
    """As array_recv reads it. pgpq would build this anew for each row, which is slow."""
    if codes is None:
        return None
    dimensions = struct.pack(">5i", 1, 0, _SMALLINT_OID, len(codes), 1)
    return dimensions + b"".join(struct.pack(">ih", 2, code) for code in codes)
