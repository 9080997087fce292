"""What the archive lacks of a selection: whole months, hours that did not load, and gaps."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import UTC, date, datetime, timedelta
from functools import cached_property
from itertools import chain
from math import inf
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ..database import Database
from ..deliveries import look_at_deliveries
from .times import (
    FIRST_TIMED_DAY,
    HOUR,
    MINUTE,
    Numbers,
    Span,
    milliseconds_of,
    moment_at,
    time_of_id,
)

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
        state,
        concat_ws('. ', problem, fix),
        -- The first partition also holds the years since Twitter began.
        as_epoch(coalesce(lower(hours), '2006-03-21')),
        as_epoch(upper(hours))
    FROM missing_months(%s, %s)
"""
_HOURS = """
    SELECT as_epoch(hour), problem, rank, is_gap FROM _hour_problems(%s, %s, %s::timestamp[])
    WHERE tsrange(hour, hour + interval '1 hour') && tsrange(%s, %s)
    ORDER BY hour
"""
_LOOK_UP = "The view hour_status tells more."
# Each state, said of one hour and of several, and what to do.
_UNLOADED = {
    "failed": ("failed to load", "failed to load", _LOOK_UP),
    "held": ("is held", "are held", _LOOK_UP),
    "pending": (
        "is delivered but not loaded",
        "are delivered but not loaded",
        "An operator can run `geotweets backfill`.",
    ),
    "partial": ("is loaded only in part", "are loaded only in part", _LOOK_UP),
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
    state: str
    message: str
    start: int
    end: int


def _versions(db: Database) -> dict[date, str]:
    return dict(db.execute("SELECT month, version FROM _month_versions()"))


def erasures_of(versions: dict[date, str]) -> dict[date, str]:
    """The last erasure of each month that has had one, which is the third part of its version."""
    return {month: part for month, each in versions.items() for part in each.split(" ")[2:]}


def _partitions(db: Database) -> dict[date, Partition]:
    return {month: Partition(*rest) for month, *rest in db.execute(_PARTITIONS)}


def _days(span: Span) -> tuple[date | None, date | None]:
    start, end = span.as_utc()
    return start and start.date(), end and (end - timedelta(milliseconds=1)).date()


def missing_months(db: Database, span: Span) -> dict[date, MissingMonth]:
    found = db.execute(_MISSING_MONTHS, *_days(span))
    return {month: MissingMonth(*rest) for month, *rest in found}


class Coverage:
    """Made before the first tweet is read. A month may go later: `look_again` at the end."""

    def __init__(self, db: Database, span: Span, ids: Numbers | None) -> None:
        self._db = db
        self._span = span
        self.versions = _versions(db)
        self.partitions = _partitions(db)
        self.excused: set[date] = set()  # missing, though not from the result
        self.sources: set[date] = set()  # of the result's tweets, read now or earlier
        self.look_for(ids)

    def look_for(self, ids: Numbers | None) -> None:
        """Notes what is missing of the hours and months that could hold these ids, or of all."""
        self._ids = ids
        self._times = times = _times_of(ids, self._span)
        self.months = self._missing_months()
        self._deliveries = look_at_deliveries(self._db, *_days(times))
        pending = self._deliveries.pending
        waiting = set(map(_milliseconds, pending))
        # The hours by their state. Those of a missing month are told of with their month.
        self._hours: dict[str, list[int]] = defaultdict(list)
        self._ranks = {"pending": inf}
        found = self._db.execute(_HOURS, *_days(times), pending, *times.as_utc())
        for hour, kind, rank, is_gap in found:
            self._ranks[kind] = rank
            # CGA writes an hour's last minute to the next hour's file.
            if not self._could_hold_ids(hour - MINUTE, hour + HOUR):
                continue
            if is_gap or kind in _UNLOADED:
                self._hours[kind].append(hour)
            elif hour in waiting:  # A copy may have the month, but it cannot have this file.
                self._hours["pending"].append(hour)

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
        self.sources |= {m for m, each in self.partitions.items() if each.overlaps(id_ranges)}
        for month in self.changes(id_ranges).away:
            message = f"the tweets of {month:%Y-%m} were away for a time. Run it again."
            self.months.setdefault(month, MissingMonth("away", message, 0, 0))

    def month_problems(self) -> list[str]:
        return [month.message for _, month in sorted(self.months.items())]

    def hour_problems(self) -> list[str]:
        due = self._hours | {"pending": self._pending(is_newest=False)}
        return [
            f"{_count(hours, *words)}: {_listed(hours)}. {advice}"
            for state, (*words, advice) in _UNLOADED.items()
            if (hours := due.get(state))
        ]

    def _pending(self, is_newest: bool) -> list[int]:
        """A range without an end means what is loaded so far, and new files always wait beyond."""
        last = self._deliveries.last_loaded
        limit = _milliseconds(last) if last and self._span.end is None else inf
        return [hour for hour in self._hours.get("pending", []) if (hour > limit) == is_newest]

    def warnings(self) -> list[str]:
        problems = self.month_problems() + self.hour_problems()
        return [f"the result is incomplete, as {problem}" for problem in problems]

    def erasure_warnings(self) -> list[str]:
        """For a result that holds tweets. Versions come last, as an erasure may just end."""
        harm = "the result may hold forgotten tweets, as"
        with self._db.transaction(temporary_tables=True):
            if cause := self._db.value("SELECT _why_forgotten_tweets_remain()"):
                return [f"{harm} {cause}. Run it again once `geotweets status` has no such alert."]
        erased = erasures_of(_versions(self._db)).items() - erasures_of(self.versions).items()
        months = ", ".join(f"{month:%Y-%m}" for month, _ in sorted(erased) if month in self.sources)
        return [f"{harm} some of {months} were erased meanwhile. Run it again."] if months else []

    def notes(self) -> list[str]:
        """What is no fault of a result. Gaps are part of the archive as it was delivered."""
        notes = self._deliveries.notes(*self._span.as_utc())
        if newest := self._pending(is_newest=True):
            waiting = _count(newest, "waits", "wait")
            notes.append(f"After the last loaded hour, {waiting} to be loaded: {_listed(newest)}.")
        gaps = {kind: hours for kind, hours in self._hours.items() if kind not in _UNLOADED}
        if hours := sorted(chain(*gaps.values())):
            kinds = ", ".join(f"{len(each):,} {kind}" for kind, each in sorted(gaps.items()))
            notes.append(
                f"{_count(hours, 'has a gap', 'have gaps')} in the deliveries ({kinds}): "
                f"{_listed(hours)}. The view gaps lists them."
            )
        return notes

    def gaps(self, edges: Numbers) -> tuple[Numbers, pa.Array]:
        """Between each edge and the next: for how many hours tweets may be missing, and why.

        The hours are rounded up, and the cause is the worst of theirs.
        """
        kinds, hours = self._ranked
        edges = np.clip(edges, self._span.start, self._span.end)
        worst = np.full(max(len(edges) - 1, 0), len(kinds))
        for rank, each in reversed(list(enumerate(kinds.values()))):
            worst[_time_within(each, edges) > 0] = rank
        causes = pa.array([*kinds, None], pa.string()).take(worst)
        return -(-_time_within(hours, edges) // HOUR), causes

    @cached_property
    def _ranked(self) -> tuple[dict[str, Numbers], Numbers]:
        """The hours of each kind of gap, the worst kind first, and all of them. Both are sorted."""
        found: dict[str, list[int]] = defaultdict(list)
        for _, month in sorted(self.months.items()):
            found[month.state] += range(month.start, month.end, HOUR)
        found |= self._hours
        # A month that went meanwhile has no rank.
        ranked = sorted(found, key=lambda kind: self._ranks.get(kind, 0))
        kinds = {kind: np.array(found[kind], np.int64) for kind in ranked}
        return kinds, np.unique(np.concatenate([np.empty(0, np.int64), *kinds.values()]))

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


def _milliseconds(hour: datetime) -> int:
    return milliseconds_of(hour.replace(tzinfo=UTC))


def _time_within(hours: Numbers, edges: Numbers) -> Numbers:
    """How many milliseconds of these hours lie between each edge and the next."""
    begun = hours.searchsorted(edges)
    # An edge may cut an hour, as in a zone that is half an hour off.
    still_to_run = (np.append(edges[:1] - HOUR, hours)[begun] + HOUR - edges).clip(0)
    lengths: Numbers = np.diff(begun * HOUR - still_to_run)
    return lengths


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
