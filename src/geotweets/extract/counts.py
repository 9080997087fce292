"""Counts a selection by period, and by region."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..errors import GeotweetsError
from .selection import Selection
from .times import LENGTHS, QUARTER, Numbers, Periods, Span, moment_at

if TYPE_CHECKING:
    from ..regions import Regions

MAX_ROWS = 20_000_000
# A region is named if the positions of so large a share of its tweets are too vague for it.
MANY_ARE_VAGUE = 0.1

_QUARTER = f"floor(tweet_date::float8 / {QUARTER})::bigint"
_CELL = ["start", "region"]


class Counts(NamedTuple):
    table: pa.Table
    notes: list[str]


def count_tweets(
    selection: Selection,
    by: str,
    distinct_users: bool = False,
    share: bool = False,
) -> Counts:
    """A row for each period and region: of the times that were asked for, or else with tweets."""
    if by not in LENGTHS:
        raise GeotweetsError(f"Cannot count by {by!r}. Choose from: {', '.join(LENGTHS)}.")
    periods, span = Periods(by, selection.filters.zone), selection.filters.span
    regions = selection.columns.regions
    width = len(regions.names) if regions else 1
    _refuse_too_many(span, periods, width)

    counter = _Counter(periods, regions)
    found = counter.with_users(selection) if distinct_users else counter.tweets(selection)
    edges = _edges(span, found["start"].to_numpy(), periods, width)
    rows = max(len(edges) - 1, 0)

    def column(cells: pa.Table, name: str) -> Numbers:
        counts = np.zeros((rows, width), np.int64)
        row = edges.searchsorted(cells["start"].to_numpy(), "right") - 1
        np.add.at(counts, (row, cells["region"].to_numpy()), cells[name].to_numpy())
        return counts.ravel()

    columns = {by: _labels(edges[:-1], periods).take(np.arange(rows).repeat(width))}
    if regions:
        columns["region"] = pa.array(regions.names).take(np.tile(np.arange(width), rows))
    columns["tweets"] = column(found, "tweets")
    if distinct_users:
        columns["users"] = column(found, "users")
    if share:
        everything = rows and selection.all_tweets(Span(int(edges[0]), int(edges[-1])))
        columns["all_tweets"] = column(
            counter.tweets(everything) if everything else found, "tweets"
        )
    selection.look_again()
    columns["gap_hours"] = selection.coverage.gap_hours(edges).repeat(width)
    return Counts(pa.table(columns), _vague_regions(found, regions) if regions else [])


class _Counter:
    """Gives tables of cells: a period's `start`, a `region`, and what was counted there."""

    def __init__(self, periods: Periods, regions: "Regions | None") -> None:
        self._periods = periods
        self._regions = regions

    def tweets(self, selection: Selection) -> pa.Table:
        return _sums(self._tallies(selection, {}), _CELL)

    def with_users(self, selection: Selection) -> pa.Table:
        """A few whole periods at a time, so that only their users are in memory."""
        cuts = sorted({self._periods.start_of(month) for month in selection.months()})
        cells = []
        for window in selection.split(Span(*ends) for ends in pairwise([None, *cuts[1:], None])):
            users = _sums(self._tallies(window, {"user_id": pa.string()}), [*_CELL, "user_id"])
            is_known = pc.is_valid(users["user_id"]).cast(pa.int64())
            cells.append(_added([users.drop("user_id").append_column("users", is_known)], _CELL))
        return pa.concat_tables(cells)

    def _tallies(self, selection: Selection, keys: dict[str, pa.DataType]) -> Iterator[pa.Table]:
        """Tables in which a cell may recur. The first is empty, and gives the columns."""
        numbers = dict.fromkeys([*_CELL, "tweets", "vague"], pa.int64())
        yield pa.schema(numbers | keys).empty_table()
        radii = self._regions.radii() if self._regions else np.empty(0)
        for table in selection.totals({_QUARTER: pa.int64()} | keys, self._regions):
            region = vague = np.zeros(len(table), np.int64)
            if self._regions:
                points, region = self._regions.locate(table["longitude"], table["latitude"])
                table = table.take(points)
                vague = (table["spatialerror"].to_numpy() > radii[region]).astype(np.int64)
            quarters, places = np.unique(table[_QUARTER].to_numpy(), return_inverse=True)
            starts = [self._periods.start_of(quarter * QUARTER) for quarter in quarters.tolist()]
            cells = [np.array(starts, np.int64)[places], region, table["tweets"], vague]
            yield pa.table([*cells, *(table[key] for key in keys)], pa.schema(numbers | keys))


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


def _refuse_too_many(span: Span, periods: Periods, width: int) -> None:
    if span.start is None or span.end is None:
        return
    if (span.end - span.start) / LENGTHS[periods.unit] * width > MAX_ROWS:
        raise GeotweetsError(
            f"The counts would fill over {MAX_ROWS:,} rows.",
            "Count by a longer period, or fewer days or regions at a time.",
        )


def _edges(span: Span, starts: Numbers, periods: Periods, width: int) -> Numbers:
    """Where the span is open, the periods with tweets close it."""
    start, end = span
    if len(starts):
        start = int(starts.min()) if start is None else start
        end = int(starts.max()) + 1 if end is None else end
    if start is None or end is None:
        return np.empty(0, np.int64)
    _refuse_too_many(Span(start, end), periods, width)
    return periods.edges(start, end - 1)


def _labels(starts: Numbers, periods: Periods) -> pa.Array:
    if periods.unit == "hour":
        return pa.array(starts, pa.timestamp("ms", periods.zone.key))
    days = [moment_at(start).astimezone(periods.zone).date() for start in starts.tolist()]
    return pa.array(days, pa.date32())


def _vague_regions(cells: pa.Table, regions: "Regions") -> list[str]:
    """A tweet without GPS lies at the centre of its place, which may be a whole country."""
    totals = _added([cells.select(["region", "tweets", "vague"])], ["region"])
    named = [
        f"{regions.names[row['region']]} ({row['vague']:,} of {row['tweets']:,})"
        for row in totals.sort_by([("vague", "descending"), ("region", "ascending")]).to_pylist()
        if row["vague"] >= MANY_ARE_VAGUE * row["tweets"]
    ]
    others = f", and {len(named) - 5:,} more" if named[5:] else ""
    note = (
        f"Many tweets have a position too vague for their region: {', '.join(named[:5])}{others}. "
        "Their spatialerror is more than its radius. --max-error leaves them out."
    )
    return [note] if named else []
