"""The filters of `geotweets extract` from Python, with Arrow tables as results."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

import pyarrow as pa

from . import config
from .database import Database
from .extract.counts import count_tweets
from .extract.filters import Filters
from .extract.selection import Selection
from .extract.tables import tweet_schema, tweet_tables
from .target import Target, require_pipeline

_SKIPPED = "Left out the features of {} that have no polygon: {:,}."


def read(dsn: str | None = None, *, schema: str = config.SCHEMA, **filters: Any) -> pa.Table:
    """The tweets that pass every filter, in id order: the 27 columns and `created_at`.

    Filters: first_day, last_day (both included), words, hashtags, all_words, pattern, bbox,
    within, languages, user_ids, user_names, ids, gps_only, max_error. Without `dsn`, the server
    is found as the command line finds it.
    """
    with _selection(dsn, schema, filters) as selection, selection.csv() as chunks:
        tables = list(tweet_tables(chunks, selection.types))
    return pa.concat_tables(tables or [tweet_schema(selection.types).empty_table()])


def read_batches(
    dsn: str | None = None, *, schema: str = config.SCHEMA, **filters: Any
) -> Iterator[pa.Table]:
    """Like `read`, as tables of about 10,000 tweets, so that memory stays small."""
    with _selection(dsn, schema, filters) as selection, selection.csv() as chunks:
        yield from tweet_tables(chunks, selection.types)


def count(
    dsn: str | None = None,
    *,
    by: str = "day",
    regions: str | PathLike[str] | None = None,
    region_name: str | None = None,
    schema: str = config.SCHEMA,
    **filters: Any,
) -> pa.Table:
    """How many tweets pass the filters of `read` in each hour, day, week or month, zeros included.

    With `regions`, a GeoJSON file, there is a row for each of its features and each period.
    `region_name` is the property that names them.
    """
    from .regions import read_regions

    areas = None if regions is None else read_regions(Path(regions), region_name)
    if areas and areas.skipped:
        warnings.warn(_SKIPPED.format(regions, areas.skipped), stacklevel=2)
    with _selection(dsn, schema, filters) as selection:
        return count_tweets(selection, by, areas)


@contextmanager
def _selection(dsn: str | None, schema: str, given: dict[str, Any]) -> Iterator[Selection]:
    filters = Filters.of(**given)
    if filters.within and filters.within.skipped:
        warnings.warn(_SKIPPED.format(given["within"], filters.within.skipped), stacklevel=4)
    with Database(Target(dsn, schema, None).dsn(), schema, beside_threads=True) as db:
        require_pipeline(db)
        selection = Selection(db, filters)
        for month in selection.missing_months():
            warnings.warn(month, stacklevel=4)
        yield selection
