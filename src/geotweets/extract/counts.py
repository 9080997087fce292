"""Counts a selection by period, and by region."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike

from ..database import Row
from ..errors import GeotweetsError
from .selection import Selection
from .times import LENGTHS, QUARTER, Numbers, Periods, Span, moment_at, time_of_id

# A row takes 4 bytes for each of up to three counts, and a period also takes time to work out.
MAX_ROWS = 20_000_000
MAX_PERIODS = 2_500_000
ROWS_A_TABLE = 10_000

_QUARTER = f"floor(tweet_date::float8 / {QUARTER})::bigint"


class Counts:
    """A row for each period and region: of the times that were asked for, or else with tweets.

    Only the numbers are kept, and `tables` makes the rows a few at a time.
    """

    def __init__(
        self, selection: Selection, by: str, distinct_users: bool = False, share: bool = False
    ) -> None:
        if by not in LENGTHS:
            raise GeotweetsError(f"Cannot count by {by!r}. Choose from: {', '.join(LENGTHS)}.")
        self._selection = selection
        self._periods = Periods(by, selection.filters.zone)
        self._regions = selection.columns.regions
        self._width = len(self._regions.names) if self._regions else 1
        # Only a year could have over 4 billion tweets.
        self._zeros: Numbers = np.zeros(self._width, np.int64 if by == "year" else np.uint32)
        names = ["tweets", *["users"] * distinct_users, *["all_tweets"] * share]
        # For each column and each start of a period with tweets, a number for each region.
        self._numbers: dict[str, dict[int, Numbers]] = {name: {} for name in names}

        self._closed_span()  # It refuses too many rows.
        if distinct_users:
            self._count_with_users()
        else:
            for start, cells in self._tallies(selection):
                self._add("tweets", start, cells["region"], cells["tweets"])
        span = self._closed_span()
        edges = self._periods.edges(span[0], span[1] - 1) if span else np.empty(0, np.int64)
        if share and span:
            everything = selection.all_tweets(Span(int(edges[0]), int(edges[-1])))
            for start, cells in self._tallies(everything, is_result=False):
                self._add("all_tweets", start, cells["region"], cells["tweets"])
        self._edges = edges
        selection.look_again()

    def total(self) -> int:
        return sum(int(each.sum()) for each in self._numbers["tweets"].values())

    def tables(self) -> Iterator[pa.Table]:
        """At least one, so that a result without rows has its columns."""
        step = max(ROWS_A_TABLE // self._width, 1)
        for first in range(0, max(len(self._edges) - 1, 1), step):
            yield self._table(self._edges[first : first + step + 1])

    def widest_rows(self) -> list[Row]:
        """A few rows that have each column's highest number or longest text."""
        rows: list[Row] = []
        for table in filter(len, self.tables()):
            for column in table.columns:
                sizes = pc.utf8_length(column).fill_null(0) if column.type == "string" else column
                rows += table.slice(int(sizes.to_numpy().argmax()), 1).to_pylist()
        return rows

    def _table(self, edges: Numbers) -> pa.Table:
        starts = edges[:-1]
        period, region = np.divmod(np.arange(len(starts) * self._width), self._width)
        columns = {self._periods.unit: _labels(starts, self._periods).take(period)}
        if self._regions:
            columns["region"] = pa.array(self._regions.names).take(region)
        for name, numbers in self._numbers.items():
            rows = [numbers.get(start, self._zeros) for start in starts.tolist()]
            columns[name] = np.array(rows, np.int64).ravel()
        gap_hours, gaps = self._selection.coverage.gaps(edges)
        return pa.table(columns | {"gap_hours": gap_hours[period], "gap": gaps.take(period)})

    def _count_with_users(self) -> None:
        """A few whole periods at a time, so that only their users are in memory."""
        # A large month is read in several ranges of ids.
        starts = [time_of_id(first) for first, _ in self._selection.id_ranges()]
        cuts = sorted(set(map(self._periods.start_of, self._selection.months() + starts)))
        spans = (Span(*ends) for ends in pairwise([None, *cuts[1:], None]))
        for window in self._selection.split(spans):
            users: dict[int, list[pa.Table]] = defaultdict(list)
            for start, cells in self._tallies(window, "user_id"):
                self._add("tweets", start, cells["region"], cells["tweets"])
                (seen := users[start]).append(cells.select(["region", "user_id"]))
                # Repeats go whenever the rows have doubled, so neither memory nor time runs away.
                if sum(map(len, seen)) > 2 * len(seen[0]):
                    users[start] = [_distinct(seen)]
            for start, seen in users.items():
                self._add("users", start, _distinct(seen)["region"], 1)

    def _tallies(
        self, selection: Selection, *texts: str, is_result: bool = True
    ) -> Iterator[tuple[int, pa.Table]]:
        """A period's start, and rows with a `region`, its `tweets`, and these columns of text.

        A period may come again, and so may a row.
        """
        keys = {_QUARTER: pa.int64()} | dict.fromkeys(texts, pa.string())
        keys |= dict.fromkeys(selection.vagueness.fields if is_result else [], pa.float64())
        regions = self._regions
        for table in selection.totals(keys, regions):
            located = regions.locate(table["longitude"], table["latitude"]) if regions else None
            if is_result:
                selection.vagueness.add(table, table["tweets"].to_numpy(), located)
            rows, region = located or (np.arange(len(table)), np.zeros(len(table), np.intp))
            quarters, places = np.unique(table[_QUARTER].to_numpy()[rows], return_inverse=True)
            starts = [self._periods.start_of(quarter * QUARTER) for quarter in quarters.tolist()]
            periods = np.array(starts, np.int64)[places]
            cells = table.select(["tweets", *texts]).take(rows).append_column("region", [region])
            cells, first = cells.take(periods.argsort()), 0
            for start, length in zip(*np.unique(periods, return_counts=True), strict=True):
                yield int(start), cells.slice(first, length)
                first += length

    def _add(self, name: str, start: int, regions: ArrayLike, amounts: ArrayLike) -> None:
        numbers = self._numbers[name]
        if start not in numbers:
            self._refuse_too_many(len(numbers) + 1)
            numbers[start] = self._zeros.copy()
        np.add.at(numbers[start], np.asarray(regions), np.asarray(amounts, self._zeros.dtype))

    def _closed_span(self) -> tuple[int, int] | None:
        """Where the span is open, the periods with tweets close it."""
        start, end = self._selection.filters.span
        if found := self._numbers["tweets"]:
            start = min(found) if start is None else start
            end = max(found) + 1 if end is None else end
        if start is None or end is None:
            return None
        self._refuse_too_many((end - start) / LENGTHS[self._periods.unit])
        return start, end

    def _refuse_too_many(self, periods: float) -> None:
        if periods > MAX_PERIODS or periods * self._width > MAX_ROWS:
            raise GeotweetsError(
                f"The counts would fill over {MAX_ROWS:,} rows or {MAX_PERIODS:,} periods.",
                "Count by a longer period, or fewer days or regions at a time.",
            )


def _distinct(tables: list[pa.Table]) -> pa.Table:
    table = pa.concat_tables(tables).drop_null()
    return table.group_by(table.column_names, use_threads=False).aggregate([])


def _labels(starts: Numbers, periods: Periods) -> pa.Array:
    if periods.unit == "hour":
        return pa.array(starts, pa.timestamp("ms", periods.zone.key))
    days = [moment_at(start).astimezone(periods.zone).date() for start in starts.tolist()]
    return pa.array(days, pa.date32())
