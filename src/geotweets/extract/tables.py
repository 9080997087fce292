"""Reads Postgres's CSV into Arrow tables, with every value as it was."""

import json
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
from pyarrow import csv

from .columns import DERIVED, Columns

_WKB_POINT = np.dtype([("little_endian", "u1"), ("type", "<u4"), ("x", "<f8"), ("y", "<f8")])
_ARROW_TYPES = {
    "bigint": pa.int64(),
    "boolean": pa.bool_(),
    "character varying": pa.string(),
    "double precision": pa.float64(),
    "smallint[]": pa.list_(pa.int16()),
}


def schema_of(postgres_types: dict[str, str]) -> pa.Schema:
    return pa.schema({name: _ARROW_TYPES[kind] for name, kind in postgres_types.items()})


class TweetTables:
    """Makes tables with the columns `names` from CSV with the columns `stored`."""

    def __init__(self, columns: Columns, *by_default: str) -> None:
        names = columns.names(*by_default)
        self.stored = list(dict.fromkeys(s for name in names for s in DERIVED.get(name, [name])))
        self._names = list(columns.types(names))
        self._fetched = schema_of(columns.types(self.stored))
        self.schema = self._completed(self._fetched.empty_table()).schema

    def of(self, chunks: Iterable[bytes]) -> Iterator[pa.Table]:
        return (self._completed(read_table(chunk, self._fetched)) for chunk in chunks)

    def _completed(self, tweets: pa.Table) -> pa.Table:
        if "created_at" in self._names:
            times = tweets["tweet_date"].cast(pa.timestamp("ms", "UTC"))
            tweets = tweets.append_column("created_at", times)
        if "geometry" in self._names:
            tweets = tweets.append_column("geometry", _points(tweets))
        return tweets.select(self._names)


def read_table(chunk: bytes, schema: pa.Schema) -> pa.Table:
    table = csv.read_csv(
        pa.py_buffer(chunk),
        csv.ReadOptions(column_names=schema.names, block_size=len(chunk), use_threads=False),
        csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False),
        csv.ConvertOptions(
            column_types={f.name: pa.string() if _is_list(f) else f.type for f in schema},
            # Only an empty field without quotes is NULL.
            null_values=[""],
            strings_can_be_null=True,
            quoted_strings_can_be_null=False,
            true_values=["t"],
            false_values=["f"],
            check_utf8=False,
        ),
    )
    columns = [_as_lists(table[f.name], f.type) if _is_list(f) else table[f.name] for f in schema]
    return pa.table(columns, schema)


def _points(tweets: pa.Table) -> pa.Array:
    """Well-known binary, or null without a position. shapely takes many times as long for it."""
    points = np.ones(len(tweets), _WKB_POINT)
    points["x"], points["y"] = tweets["longitude"].to_numpy(), tweets["latitude"].to_numpy()
    is_known = np.isfinite(points["x"]) & np.isfinite(points["y"])
    buffers = [pa.array(is_known).buffers()[1], pa.py_buffer(points.tobytes())]
    same_width = pa.Array.from_buffers(pa.binary(_WKB_POINT.itemsize), len(points), buffers)
    return same_width.cast(pa.binary())


def _is_list(field: pa.Field) -> bool:
    return bool(pa.types.is_list(field.type))


def _as_lists(texts: pa.ChunkedArray, list_type: pa.DataType) -> pa.Array:
    """A few values such as {1,3} recur, so each is parsed once."""
    encoded = texts.combine_chunks().dictionary_encode()
    lists = [json.loads(f"[{text[1:-1].lower()}]") for text in encoded.dictionary.to_pylist()]
    return pa.array(lists, list_type).take(encoded.indices)
