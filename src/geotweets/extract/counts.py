"""Counts a selection by period, and by region."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ..errors import GeotweetsError
from .selection import Selection

if TYPE_CHECKING:
    from ..regions import Regions

MAX_ROWS = 20_000_000

Numbers = NDArray[np.int64]

# Each period is a whole number of one of numpy's units. Its weeks start on a Thursday.
_UNITS = {"hour": ("h", 1), "day": ("D", 1), "week": ("D", 7), "month": ("M", 1)}


def count_tweets(selection: Selection, by: str, regions: "Regions | None" = None) -> pa.Table:
    """A row for each period and region: of the days that were asked for, or else with tweets."""
    if by not in _UNITS:
        raise GeotweetsError(f"Cannot count by {by!r}. Choose from: {', '.join(_UNITS)}.")
    width = len(regions.names) if regions else 1
    first = _period_of(selection.filters.first_day, by, hour=0)
    last = _period_of(selection.filters.last_day, by, hour=23)
    _periods(first, last, by, width)  # Too many are refused before the work.

    found: dict[int, Numbers] = defaultdict(lambda: np.zeros(width, np.int64))
    for start, region, tweets in _tallies(selection, by, regions):
        found[start][region] += tweets
    starts = np.array(sorted(found), "datetime64[ms]")
    if len(starts):
        first, last = starts[0] if first is None else first, starts[-1] if last is None else last
    periods = _periods(first, last, by, width)
    counts = np.zeros((len(periods), width), np.int64)
    for row, start in zip(periods.searchsorted(starts), sorted(found), strict=True):
        counts[row] = found[start]

    times = pa.array(periods.repeat(width), pa.timestamp("ms", "UTC"))
    columns = {by: times if by == "hour" else times.cast(pa.date32())}
    if regions:
        columns["region"] = pa.array(regions.names).take(np.tile(np.arange(width), len(periods)))
    return pa.table(columns | {"tweets": counts.ravel()})


def _tallies(
    selection: Selection, by: str, regions: "Regions | None"
) -> Iterator[tuple[int, int, int]]:
    """A period's start in epoch milliseconds, a region's index and some of their tweets."""
    start = f"as_epoch(date_trunc('{by}', epoch_time(tweet_date)))"
    if regions is None:
        for table in selection.totals(start):
            yield from ((row["key"], 0, row["tweets"]) for row in table.to_pylist())
        return
    for table in selection.positions(start, regions):
        points, places = regions.locate(table["longitude"], table["latitude"])
        pairs = pa.table({"start": table["key"].take(points), "region": places})
        tallies = pairs.group_by(["start", "region"]).aggregate([([], "count_all")]).to_pydict()
        yield from zip(tallies["start"], tallies["region"], tallies["count_all"], strict=True)


def _period_of(day: date | None, by: str, hour: int) -> np.datetime64 | None:
    if day is None:
        return None
    days_back = day.weekday() if by == "week" else 0
    return np.datetime64(day, "h") + np.timedelta64(hour - 24 * days_back, "h")


def _periods(
    first: np.datetime64 | None, last: np.datetime64 | None, by: str, width: int
) -> NDArray[np.datetime64]:
    if first is None or last is None:
        return np.array([], "datetime64[ms]")
    unit, step = _UNITS[by]
    kind = f"datetime64[{unit}]"
    low, high = np.array([first, last]).astype(kind).astype(np.int64).tolist()
    if ((high - low) // step + 1) * width > MAX_ROWS:
        raise GeotweetsError(
            f"The counts would fill over {MAX_ROWS:,} rows.",
            "Count by a longer period, or fewer days or regions at a time.",
        )
    return np.arange(low, high + 1, step).astype(kind).astype("datetime64[ms]")
