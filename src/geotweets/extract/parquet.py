"""GeoParquet, as one file or as a folder of months."""

import json
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from .selection import Selection
from .tables import tweet_schema, tweet_tables

# Columns such as the text never repeat, and giving up on them early saves a fifth of the writing.
_DICTIONARY_BYTES = 32 << 10
# About 85,000 tweets.
_ROW_GROUP_BYTES = 32 << 20
# Without a `crs`, GeoParquet means longitude and latitude in WGS 84.
_GEO = {
    "version": "1.1.0",
    "primary_column": "geometry",
    "columns": {"geometry": {"encoding": "WKB", "geometry_types": ["Point"]}},
}
_WKB_POINT = np.dtype([("little_endian", "u1"), ("type", "<u4"), ("x", "<f8"), ("y", "<f8")])


def write_parquet(selection: Selection, path: Path) -> None:
    schema = tweet_schema(selection.types)
    has_positions = "longitude" in schema.names
    if has_positions:
        schema = schema.append(pa.field("geometry", pa.binary()))
        schema = schema.with_metadata({"geo": json.dumps(_GEO)})
    # The least and greatest text of a row group cost time, and let no reader skip it.
    numbers = [field.name for field in schema if pa.types.is_primitive(field.type)]
    with (
        pq.ParquetWriter(
            path, schema, dictionary_pagesize_limit=_DICTIONARY_BYTES, write_statistics=numbers
        ) as writer,
        selection.csv() as chunks,
    ):
        tables = _row_groups(tweet_tables(chunks, selection.types))
        _write_in_background(writer, map(_with_geometry, tables) if has_positions else tables)


def write_parquet_folder(selection: Selection, folder: Path) -> None:
    """In Hive's layout, from which pandas, DuckDB and Spark take the columns year and month."""
    folder.mkdir()
    for month, tweets in selection.by_month():
        scratch = folder.with_name("month")
        write_parquet(tweets, scratch)
        if pq.read_metadata(scratch).num_rows:
            partition = folder / f"year={month.year}" / f"month={month.month}"
            partition.mkdir(parents=True)
            scratch.rename(partition / "tweets.parquet")


def _row_groups(tables: Iterator[pa.Table]) -> Iterator[pa.Table]:
    """Chunks are small to parse fast, but small row groups would compress and read badly."""
    group, size = [], 0
    for table in tables:
        group.append(table)
        size += table.get_total_buffer_size()
        if size >= _ROW_GROUP_BYTES:
            yield pa.concat_tables(group)
            group, size = [], 0
    if group:
        yield pa.concat_tables(group)


def _write_in_background(writer: pq.ParquetWriter, tables: Iterator[pa.Table]) -> None:
    """Writing one table takes as long as parsing the next, and Arrow frees the GIL for both."""
    with ThreadPoolExecutor(1) as pool:
        writing = pool.submit(lambda: None)
        for table in tables:
            writing.result()
            writing = pool.submit(writer.write_table, table)
        writing.result()


def _with_geometry(tweets: pa.Table) -> pa.Table:
    """Well-known binary, or null without a position. shapely takes many times as long for it."""
    points = np.ones(len(tweets), _WKB_POINT)
    points["x"], points["y"] = tweets["longitude"].to_numpy(), tweets["latitude"].to_numpy()
    is_known = np.isfinite(points["x"]) & np.isfinite(points["y"])
    buffers = [pa.array(is_known).buffers()[1], pa.py_buffer(points.tobytes())]
    same_width = pa.Array.from_buffers(pa.binary(_WKB_POINT.itemsize), len(points), buffers)
    return tweets.append_column("geometry", same_width.cast(pa.binary()))
