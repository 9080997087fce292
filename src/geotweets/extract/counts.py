"""Counts a selection by period, and by region."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..database import Row
from ..errors import GeotweetsError
from .selection import Selection
from .times import LENGTHS, QUARTER, Numbers, Periods, Span, moment_at

# A row takes 8 bytes for each of up to three counts, and a period also takes time to work out.
MAX_ROWS = 10_000_000
MAX_PERIODS = 2_500_000
ROWS_A_TABLE = 10_000

_QUARTER = f"floor(tweet_date::float8 / {QUARTER})::bigint"
_CELL = ["start", "region"]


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
        names = ["tweets", *["users"] * distinct_users, *["all_tweets"] * share]
        # For each column and each start of a period with tweets, a number for each region.
        self._numbers: dict[str, dict[int, Numbers]] = {name: {} for name in names}

        self._closed_span()  # It refuses too many rows.
        if distinct_users:
            self._count_with_users()
        else:
            for cells in self._tallies(selection):
                self._add("tweets", cells, cells["tweets"])
        span = self._closed_span()
        edges = self._periods.edges(span[0], span[1] - 1) if span else np.empty(0, np.int64)
        if share and span:
            everything = selection.all_tweets(Span(int(edges[0]), int(edges[-1])))
            for cells in self._tallies(everything, is_result=False):
                self._add("all_tweets", cells, cells["tweets"])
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
        starts, zeros = edges[:-1], np.zeros(self._width, np.int64)
        period, region = np.divmod(np.arange(len(starts) * self._width), self._width)
        columns = {self._periods.unit: _labels(starts, self._periods).take(period)}
        if self._regions:
            columns["region"] = pa.array(self._regions.names).take(region)
        for name, numbers in self._numbers.items():
            rows = [numbers.get(start, zeros) for start in starts.tolist()]
            columns[name] = np.array(rows, np.int64).ravel()
        gap_hours, gaps = self._selection.coverage.gaps(edges)
        return pa.table(columns | {"gap_hours": gap_hours[period], "gap": gaps.take(period)})

    def _count_with_users(self) -> None:
        """A few whole periods at a time, so that only their users are in memory."""
        cuts = sorted({self._periods.start_of(month) for month in self._selection.months()})
        spans = (Span(*ends) for ends in pairwise([None, *cuts[1:], None]))
        for window in self._selection.split(spans):
            users = _sums(self._tallies(window, "user_id"), [*_CELL, "user_id"])
            self._add("tweets", users, users["tweets"])
            self._add("users", users, pc.is_valid(users["user_id"]).cast(pa.int64()))

    def _tallies(
        self, selection: Selection, *texts: str, is_result: bool = True
    ) -> Iterator[pa.Table]:
        """Tables of cells: a period's `start`, a `region`, its `tweets`, and these columns of text.

        A cell may recur. The first table is empty, and gives the columns.
        """
        keys = dict.fromkeys(texts, pa.string())
        schema = pa.schema(dict.fromkeys([*_CELL, "tweets"], pa.int64()) | keys)
        yield schema.empty_table()
        keys |= dict.fromkeys(selection.vagueness.fields if is_result else [], pa.float64())
        regions = self._regions
        for table in selection.totals({_QUARTER: pa.int64()} | keys, regions):
            located = regions.locate(table["longitude"], table["latitude"]) if regions else None
            if is_result:
                selection.vagueness.add(table, table["tweets"].to_numpy(), located)
            region = np.zeros(len(table), np.int64)
            if located:
                table, region = table.take(located[0]), located[1]
            quarters, places = np.unique(table[_QUARTER].to_numpy(), return_inverse=True)
            starts = [self._periods.start_of(quarter * QUARTER) for quarter in quarters.tolist()]
            cells = [np.array(starts, np.int64)[places], region, table["tweets"]]
            yield pa.table([*cells, *(table[name] for name in texts)], schema)

    def _add(self, name: str, cells: pa.Table, amounts: pa.ChunkedArray) -> None:
        numbers = self._numbers[name]
        starts, period = np.unique(cells["start"].to_numpy(), return_inverse=True)
        self._refuse_too_many(len(numbers) + sum(s not in numbers for s in starts.tolist()))
        region, amount = cells["region"].to_numpy(), amounts.to_numpy()
        groups = np.split(period.argsort(), np.bincount(period).cumsum())
        for start, rows in zip(starts.tolist(), groups, strict=False):
            if start not in numbers:
                numbers[start] = np.zeros(self._width, np.int64)
            np.add.at(numbers[start], region[rows], amount[rows])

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


def _sums(tables: Iterable[pa.Table], keys: list[str]) -> pa.Table:
    """Adds up whenever the rows have doubled, so that neither memory nor time runs away."""
    kept: list[pa.Table] = []
    rows = 0
    for table in tables:
        kept.append(table)
        if (rows := rows + len(table)) > 2 * len(kept[0]) + 1_000_000:
            kept = [_added(kept, keys)]
            rows = len(kept[0])
    return _added(kept, keys)


def _added(tables: list[pa.Table], keys: list[str]) -> pa.Table:
    table = pa.concat_tables(tables)
    values = [name for name in table.column_names if name not in keys]
    sums = table.group_by(keys).aggregate([(name, "sum") for name in values])
    return sums.rename_columns({f"{name}_sum": name for name in values}).select(table.column_names)


def _labels(starts: Numbers, periods: Periods) -> pa.Array:
    if periods.unit == "hour":
        return pa.array(starts, pa.timestamp("ms", periods.zone.key))
    days = [moment_at(start).astimezone(periods.zone).date() for start in starts.tolist()]
    return pa.array(days, pa.date32())
