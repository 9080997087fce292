"""The filters of `geotweets extract` from Python, with Arrow tables as results."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from . import config
from .database import Database
from .errors import GeotweetsError
from .extract.columns import Columns
from .extract.counts import Counts
from .extract.filters import Filters
from .extract.selection import Selection
from .extract.tables import TweetTables
from .extract.terms import Texts, as_texts
from .target import Target, require_pipeline

if TYPE_CHECKING:
    from .regions import Regions


def read(dsn: str | None = None, *, schema: str = config.SCHEMA, **options: Any) -> pa.Table:
    """The tweets that pass every filter, in id order: the 27 columns and `created_at`.

    Filters: first_day, last_day (both included, or times), tz, words, hashtags, all_words,
    pattern, bbox, within, languages, user_ids, user_names, ids, gps_only, max_error, sample, seed.
    `columns` chooses other columns, and `regions` adds `region`, named by `region_name`.
    Without `dsn`, the server is found as the command line finds it.
    """
    with _selection(dsn, schema, **options) as selection:
        tweets = TweetTables(selection.columns, "created_at")
        with selection.csv(tweets.stored) as chunks:
            tables = list(tweets.of(chunks))
        selection.look_again()
    return pa.concat_tables(tables or [tweets.schema.empty_table()])


def read_batches(
    dsn: str | None = None, *, schema: str = config.SCHEMA, **options: Any
) -> Iterator[pa.Table]:
    """Like `read`, as tables of about 10,000 tweets, so that memory stays small."""
    with _selection(dsn, schema, may_stop_early=True, **options) as selection:
        tweets = TweetTables(selection.columns, "created_at")
        with selection.csv(tweets.stored) as chunks:
            yield from tweets.of(chunks)
        selection.look_again()


def count(
    dsn: str | None = None,
    *,
    by: str = "day",
    distinct_users: bool = False,
    share: bool = False,
    schema: str = config.SCHEMA,
    **options: Any,
) -> pa.Table:
    """How many tweets pass the filters of `read` in each hour, day, week, month or year.

    With `regions` there is a row for each region and period, zeros included. `distinct_users`
    adds the column `users`, and `share` adds `all_tweets`.
    """
    with _selection(dsn, schema, columns=None, holds_tweets=False, **options) as selection:
        counts = Counts(selection, by, distinct_users, share)
    return pa.concat_tables(counts.tables())


@contextmanager
def _selection(
    dsn: str | None,
    schema: str,
    columns: Texts = None,
    regions: object = None,
    region_name: str | None = None,
    holds_tweets: bool = True,
    may_stop_early: bool = False,
    **given: Any,
) -> Iterator[Selection]:
    """Warns at the end. A reader that may stop early hears at the start what is known by then."""
    filters, areas = Filters.of(**given), _regions(regions, region_name)
    with Database(Target(dsn, schema, None).dsn(), schema, beside_threads=True) as db:
        require_pipeline(db)
        selection = Selection(db, filters, Columns(db, as_texts(columns, "columns"), areas))

        def caveats() -> list[str]:
            erasures = selection.coverage.erasure_warnings() if holds_tweets else []
            return selection.notes() + selection.coverage.warnings() + erasures

        for message in (known := caveats() if may_stop_early else []):
            warnings.warn(message, stacklevel=4)
        yield selection
        for message in caveats():
            if message not in known:
                warnings.warn(message, stacklevel=4)


def _regions(source: object, name_property: str | None) -> "Regions | None":
    if source is None:
        if name_property is not None:
            raise GeotweetsError("region_name goes with regions.")
        return None
    from .regions import read_regions  # Only now, as shapely is slow to import.

    return read_regions(source, name_property)
