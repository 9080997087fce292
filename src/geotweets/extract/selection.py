"""Which tweets and columns an extract holds, and the queries that fetch them."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from copy import copy
from datetime import date
from tempfile import TemporaryFile
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np
import pyarrow as pa

from ..database import Database
from ..id_lists import Ids
from .copy_out import Progress, copy_out
from .filters import Filters
from .tables import read_table

if TYPE_CHECKING:
    from ..regions import Regions

IDS_A_STATEMENT = 20_000
# 1 GB, which bounds what the server may have to sort.
PAGES_A_STATEMENT = 1 << 17

# Under the default of 4 MB, 10,000 tweets are sorted on the disk.
_WORK_MEM = "SET LOCAL work_mem = '64MB'"
_COLUMNS = """
    SELECT attname, format_type(atttypid, NULL) FROM pg_attribute
    WHERE attrelid = 'final_db'::regclass AND attnum > 0 AND NOT attisdropped
    ORDER BY attnum
"""
_MONTHS = """
    SELECT month::date, greatest(month, lower(span)), least(month + interval '1 month', upper(span))
    FROM tsrange(%s, %s::date + 1) AS span, _periods_with_tweets('month', span) AS month
"""
_POSITION = {"longitude": pa.float64(), "latitude": pa.float64()}


class _Part(NamedTuple):
    """A range of ids within one partition, and what its tweets must meet."""

    first_id: int
    last_id: int
    condition: str


class Selection:
    """Read at most a month to a statement, so that no snapshot or lock lasts a whole extract.

    The statements name final_db itself, as Citus cannot plan a function that is inlined.
    """

    def __init__(self, db: Database, filters: Filters, ids_only: bool = False) -> None:
        self._db = db
        self.filters = filters
        self._condition = filters.condition(db)
        self.types: dict[str, str] = {
            name: kind
            for name, kind in db.execute(_COLUMNS)
            if name == "message_id" or not ids_only
        }
        self._parts = self._find_parts(db.bind("%s::date, %s::date + 1", *self._days()))
        self.progress = Progress(steps=len(self._parts))

    def missing_months(self) -> list[str]:
        """A message for each of its months that was loaded, and is no longer in the archive."""
        query = "SELECT concat_ws('. ', problem, fix) FROM missing_months(%s, %s)"
        return self._db.column(query, *self._days())

    def by_month(self) -> list[tuple[date, Self]]:
        """A selection for each month of `tweet_date` that may have tweets."""
        months = []
        for month, start, end in self._db.execute(_MONTHS, *self._days()):
            narrowed = copy(self)
            narrowed._parts = self._find_parts(self._db.bind("%s, %s", start, end))
            months.append((month, narrowed))
        self.progress.steps = sum(len(narrowed._parts) for _, narrowed in months)
        return months

    def has_more_than(self, limit: int) -> bool:
        for condition in self._exact_conditions(Progress()):
            limit -= self._db.value(f"SELECT count(*) FROM final_db WHERE {condition}")
            if limit < 0:
                return True
        return False

    def csv(self) -> AbstractContextManager[Iterator[bytes]]:
        """Chunks of whole rows in Postgres's CSV, without a header."""
        return self.copy(", ".join(f'"{name}"' for name in self.types), "FORMAT csv")

    def copy(self, expressions: str, options: str) -> AbstractContextManager[Iterator[bytes]]:
        """Chunks of whole rows, in id order."""
        queries = (
            f"SELECT {expressions} FROM final_db WHERE {condition} ORDER BY message_id"
            for condition in self._exact_conditions(self.progress)
        )
        return self._copy(queries, options, self.progress)

    def totals(self, key: str) -> Iterator[pa.Table]:
        """Tables of `key` and `tweets`, in which a key may recur. `key` gives a bigint."""
        queries = (
            f"SELECT {key}, count(*) FROM final_db WHERE {condition} GROUP BY 1"
            for condition in self._exact_conditions(self.progress)
        )
        return self._tables(queries, pa.schema({"key": pa.int64(), "tweets": pa.int64()}))

    def positions(self, key: str, regions: "Regions") -> Iterator[pa.Table]:
        """Tables of `key`, `longitude` and `latitude`, of the tweets in or near these regions."""
        near = self._near(regions)
        queries = (
            f"SELECT {key}, longitude, latitude FROM final_db WHERE {condition} AND {near}"
            for condition in self._exact_conditions(self.progress)
        )
        return self._tables(queries, pa.schema({"key": pa.int64(), **_POSITION}))

    def _days(self) -> tuple[date | None, date | None]:
        return self.filters.first_day, self.filters.last_day

    def _find_parts(self, times: str) -> list[_Part]:
        # coalesce keeps the planner from expecting the times to thin out the ids' range again.
        near = f"coalesce(_date_is_within(tweet_date, {times}), FALSE)"
        off_time = f"_date_is_within(tweet_date, {times}) AND _is_off_time(message_id, tweet_date)"
        # A month's index answers for all of it, and would be read again for every slice.
        filters = self.filters
        pages = None if filters.user_ids or filters.bbox or filters.within else PAGES_A_STATEMENT
        ranges = self._db.execute(f"SELECT * FROM _id_ranges({times}, %s)", pages)
        return [
            _Part(first, last, f"{off_time if off_time_only else near} AND {self._condition}")
            for first, last, off_time_only in ranges
        ]

    def _exact_conditions(self, progress: Progress) -> Iterator[str]:
        """One for each statement, in id order."""
        within = self.filters.within
        for part in self._parts:
            conditions = self._conditions(part)
            yield from self._inside(within, conditions) if within else conditions
            progress.steps_done += 1

    def _conditions(self, part: _Part) -> Iterator[str]:
        ids = self.filters.ids
        if ids is None:
            yield f"message_id BETWEEN {part.first_id} AND {part.last_id} AND {part.condition}"
            return
        ids = ids[ids.searchsorted(part.first_id) : ids.searchsorted(part.last_id, "right")]
        for start in range(0, len(ids), IDS_A_STATEMENT):
            yield f"{_among(ids[start : start + IDS_A_STATEMENT])} AND {part.condition}"

    def _inside(self, regions: "Regions", conditions: Iterable[str]) -> Iterator[str]:
        """The server finds the tweets near the regions, and shapely those that lie in them."""
        near = self._near(regions)
        queries = (
            f"SELECT message_id, longitude, latitude FROM final_db WHERE {condition} AND {near} "
            "ORDER BY message_id"
            for condition in conditions
        )
        with TemporaryFile() as found:
            for table in self._tables(queries, pa.schema({"id": pa.int64(), **_POSITION})):
                is_inside = regions.contains(table["longitude"], table["latitude"])
                found.write(table["id"].to_numpy()[is_inside].tobytes())
            found.seek(0)
            while ids := found.read(8 * IDS_A_STATEMENT):
                yield _among(np.frombuffer(ids, np.int64))

    def _near(self, regions: "Regions") -> str:
        boxes = (
            self._db.bind("_is_in_box(latitude, longitude, %s::float8[])", list(box))
            for box in regions.boxes()
        )
        return f"({' OR '.join(boxes)})"

    def _tables(self, queries: Iterable[str], schema: pa.Schema) -> Iterator[pa.Table]:
        with self._copy(queries, "FORMAT csv", Progress()) as chunks:
            for chunk in chunks:
                yield read_table(chunk, schema)

    def _copy(
        self, queries: Iterable[str], options: str, progress: Progress
    ) -> AbstractContextManager[Iterator[bytes]]:
        statements = (
            self._db.self_contained(f"{_WORK_MEM}; COPY ({query}) TO STDOUT ({options})")
            for query in queries
        )
        return copy_out(self._db.connection, statements, progress)


def _among(ids: Ids) -> str:
    listed = ",".join(map(str, ids.tolist()))
    # The range spares the planner a look at the other partitions for every id.
    return f"message_id BETWEEN {ids[0]} AND {ids[-1]} AND message_id = ANY ('{{{listed}}}')"


def is_id(column: str) -> bool:
    """Ids outgrow the doubles of JavaScript and of spreadsheets, so those get them as text."""
    return column.endswith("_id")
