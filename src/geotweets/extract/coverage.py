"""What the archive lacks of a selection: whole months, hours that did not load, and gaps."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import date, timedelta
from itertools import chain
from math import inf
from typing import NamedTuple

import numpy as np

from ..database import Database
from .times import FIRST_TIMED_DAY, HOUR, MINUTE, Numbers, Span, moment_at, time_of_id

_PARTITIONS = """
    SELECT
        date_trunc('month', id_time(greatest(lower(ids), 0)))::date,
        coalesce(lower(ids), 0),
        coalesce(upper(ids) - 1, 9223372036854775807),
        -- A month that is dropped or detached loses this row, and gets another when it is back.
        concat(inhrelid, ' ', pg_inherits.xmin),
        relfilenode
    FROM _partitions()
    JOIN pg_inherits ON inhrelid = partition
    JOIN pg_class ON pg_class.oid = partition
"""
_MISSING_MONTHS = """
    SELECT
        month,
        concat_ws('. ', problem, fix),
        -- The first partition also holds the years since Twitter began.
        as_epoch(coalesce(lower(hours), '2006-03-21')),
        as_epoch(upper(hours))
    FROM missing_months(%s, %s)
"""
_HOURS = """
    WITH hours (span) AS (SELECT tsrange(%s, %s) * _day_span(NULL, NULL)),
    unloaded AS (
        SELECT hour, state FROM hour_status
        WHERE state IN ('failed', 'held', 'partial')
            AND hour >= (SELECT lower(span) FROM hours) AND hour < (SELECT upper(span) FROM hours)
    )
    SELECT as_epoch(hour), state FROM unloaded
    UNION ALL
    SELECT as_epoch(hour), gap FROM _find_gaps((TABLE hours))
    WHERE hour NOT IN (SELECT hour FROM unloaded)
    ORDER BY 1
"""
# Each state, said of one hour and of several.
_UNLOADED = {
    "failed": ("failed to load", "failed to load"),
    "held": ("is held", "are held"),
    "partial": ("is loaded only in part", "are loaded only in part"),
}

IdRange = tuple[int, int]


class Partition(NamedTuple):
    first_id: int
    last_id: int
    attachment: str
    file: int

    def overlaps(self, id_ranges: Iterable[IdRange]) -> bool:
        return any(first <= self.last_id and self.first_id <= last for first, last in id_ranges)


class Changes(NamedTuple):
    """The months of ids that were out of final_db for a time, and those that were written to."""

    away: set[date]
    written: set[date]


class MissingMonth(NamedTuple):
    message: str
    start: int
    end: int


def _versions(db: Database) -> dict[date, str]:
    return dict(db.execute("SELECT month, version FROM _month_versions()"))


def _partitions(db: Database) -> dict[date, Partition]:
    return {month: Partition(*rest) for month, *rest in db.execute(_PARTITIONS)}


def missing_months(db: Database, span: Span) -> dict[date, MissingMonth]:
    start, end = span.as_utc()
    days = start and start.date(), end and (end - timedelta(milliseconds=1)).date()
    return {month: MissingMonth(*rest) for month, *rest in db.execute(_MISSING_MONTHS, *days)}


class Coverage:
    """Made before the first tweet is read. A month may go later: `look_again` at the end."""

    def __init__(self, db: Database, span: Span, ids: Numbers | None) -> None:
        self._db = db
        self._span = span
        self.versions = _versions(db)
        self.partitions = _partitions(db)
        self.excused: set[date] = set()  # missing, though not from the result
        self.look_for(ids)

    def look_for(self, ids: Numbers | None) -> None:
        """Notes what is missing of the hours and months that could hold these ids, or of all."""
        self._ids = ids
        self._times = times = _times_of(ids, self._span)
        self.months = self._missing_months()
        # The hours by their state or their kind of gap.
        self._hours: dict[str, list[int]] = defaultdict(list)
        whole_hours = Span(times.start and times.start // HOUR * HOUR, times.end)
        for hour, kind in self._db.execute(_HOURS, *whole_hours.as_utc()):
            # CGA writes an hour's last minute to the next hour's file.
            if self._could_hold_ids(hour - MINUTE, hour + HOUR):
                self._hours[kind].append(hour)

    def changes(self, id_ranges: Collection[IdRange]) -> Changes:
        """What has happened to these ids since the start."""
        partitions, versions = _partitions(self._db), _versions(self._db)
        changes = Changes(set(), set())
        for month, partition in (partitions | self.partitions).items():
            if not partition.overlaps(id_ranges):
                continue
            before, now = self.partitions.get(month), partitions.get(month)
            if is_written := not before or versions.get(month) != self.versions.get(month):
                changes.written.add(month)
            if not before or now == before:
                continue
            # TRUNCATE gives a partition another file. So does VACUUM FULL, which loses nothing.
            is_attached = now and now.attachment == before.attachment
            if not is_attached or is_written or month in missing_months(self._db, Span()):
                changes.away.add(month)
        return changes

    def look_again(self, id_ranges: Collection[IdRange]) -> None:
        months = self.months | self._missing_months()
        self.months = {month: each for month, each in months.items() if month not in self.excused}
        for month in self.changes(id_ranges).away:
            message = f"the tweets of {month:%Y-%m} were away for a time. Run it again."
            self.months.setdefault(month, MissingMonth(message, 0, 0))

    def month_problems(self) -> list[str]:
        return [month.message for _, month in sorted(self.months.items())]

    def hour_problems(self) -> list[str]:
        return [
            f"{_count(hours, *words)}: {_listed(hours)}. The view hour_status tells more."
            for state, words in _UNLOADED.items()
            if (hours := self._hours.get(state))
        ]

    def warnings(self) -> list[str]:
        problems = self.month_problems() + self.hour_problems()
        return [f"the result is incomplete, as {problem}" for problem in problems]

    def notes(self) -> list[str]:
        """Gaps are part of the archive as it was delivered, so they are no fault of a result."""
        gaps = {kind: hours for kind, hours in self._hours.items() if kind not in _UNLOADED}
        if not (hours := sorted({hour for each in gaps.values() for hour in each})):
            return []
        kinds = ", ".join(f"{len(each):,} {kind}" for kind, each in sorted(gaps.items()))
        return [
            f"{_count(hours, 'has a gap', 'have gaps')} in the deliveries ({kinds}): "
            f"{_listed(hours)}. The view gaps lists them."
        ]

    def gap_hours(self, edges: Numbers) -> Numbers:
        """For how many hours between each edge and the next tweets may be missing, rounded up."""
        months = [np.arange(month.start, month.end, HOUR) for month in self.months.values()]
        hours = np.unique(np.concatenate([np.empty(0, np.int64), *months, *self._hours.values()]))
        edges = np.clip(edges, self._span.start, self._span.end)
        begun = hours.searchsorted(edges)
        # An edge may cut an hour, as in a zone that is half an hour off.
        still_to_run = (np.append(edges[:1] - HOUR, hours)[begun] + HOUR - edges).clip(0)
        lengths: Numbers = np.diff(begun * HOUR - still_to_run)
        return -(-lengths // HOUR)

    def record(self, span: Span) -> dict[str, list[list[str]]]:
        """For each kind of gap within a span, the first and the last hour of each stretch."""
        months = [range(month.start, month.end, HOUR) for _, month in sorted(self.months.items())]
        hours = self._hours | {"missing month": list(chain(*months))}
        start = -inf if span.start is None else span.start
        end = inf if span.end is None else span.end
        stretches = {
            kind: _stretches(hour for hour in each if start - HOUR < hour < end)
            for kind, each in hours.items()
        }
        return {
            kind: [[f"{moment_at(hour):%FT%RZ}" for hour in stretch] for stretch in each]
            for kind, each in stretches.items()
            if each
        }

    def _missing_months(self) -> dict[date, MissingMonth]:
        months = missing_months(self._db, self._times).items()
        return {month: each for month, each in months if self._could_hold_ids(each.start, each.end)}

    def _could_hold_ids(self, start: int, end: int) -> bool:
        if self._ids is None:
            return True
        first = bisect_left(self._ids, start, key=time_of_id)
        return first < bisect_left(self._ids, max(end, FIRST_TIMED_DAY + 1), key=time_of_id)


def _times_of(ids: Numbers | None, span: Span) -> Span:
    """The part of a span in which these ids lie, so that no other part of the logs is read."""
    if ids is None or not len(ids):
        return span
    first, last = time_of_id(ids[0]), time_of_id(ids[-1])
    times = span.within(Span(first if first > FIRST_TIMED_DAY else None, last + MINUTE + 1))
    return span if times.is_empty() else times


def _count(hours: list[int], one: str, several: str) -> str:
    return f"1 hour {one}" if len(hours) == 1 else f"{len(hours):,} hours {several}"


def _listed(hours: list[int]) -> str:
    stretches = _stretches(hours)
    texts = [
        " to ".join(f"{moment_at(hour):%F %R}" for hour in sorted(set(stretch)))
        for stretch in stretches[:3]
    ]
    return f"{', '.join(texts)} UTC{', and others' if stretches[3:] else ''}"


def _stretches(hours: Iterable[int]) -> list[list[int]]:
    stretches: list[list[int]] = []
    for hour in hours:
        if stretches and stretches[-1][1] + HOUR == hour:
            stretches[-1][1] = hour
        else:
            stretches.append([hour, hour])
    return stretches
