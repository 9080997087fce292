"""Reads Postgres's CSV into Arrow tables, with every value as it was."""

import json
from collections.abc import Iterable, Iterator

import pyarrow as pa
from pyarrow import csv

CREATED_AT = pa.field("created_at", pa.timestamp("ms", "UTC"))

_ARROW_TYPES = {
    "bigint": pa.int64(),
    "boolean": pa.bool_(),
    "character varying": pa.string(),
    "double precision": pa.float64(),
    "smallint[]": pa.list_(pa.int16()),
}


def schema_of(postgres_types: dict[str, str]) -> pa.Schema:
    return pa.schema({name: _ARROW_TYPES[kind] for name, kind in postgres_types.items()})


def tweet_schema(postgres_types: dict[str, str]) -> pa.Schema:
    """The stored columns, and then `tweet_date` once more as a timestamp."""
    stored = schema_of(postgres_types)
    return stored.append(CREATED_AT) if "tweet_date" in postgres_types else stored


def tweet_tables(chunks: Iterable[bytes], postgres_types: dict[str, str]) -> Iterator[pa.Table]:
    """A table of `tweet_schema` for each chunk."""
    stored = schema_of(postgres_types)
    for chunk in chunks:
        table = read_table(chunk, stored)
        if "tweet_date" in postgres_types:
            table = table.append_column(CREATED_AT, table["tweet_date"].cast(CREATED_AT.type))
        yield table


def read_table(chunk: bytes, schema: pa.Schema) -> pa.Table:
    table = csv.read_csv(
        pa.py_buffer(chunk),
        csv.ReadOptions(column_names=schema.names, block_size=len(chunk), use_threads=False),
        csv.ParseOptions(newlines_in_values=True),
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


def _is_list(field: pa.Field) -> bool:
    return bool(pa.types.is_list(field.type))


def _as_lists(texts: pa.ChunkedArray, list_type: pa.DataType) -> pa.Array:
    """A few values such as {1,3} recur, so each is parsed once."""
    encoded = texts.combine_chunks().dictionary_encode()
    lists = [json.loads(f"[{text[1:-1].lower()}]") for text in encoded.dictionary.to_pylist()]
    return pa.array(lists, list_type).take(encoded.indices)
