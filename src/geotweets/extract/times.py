"""Days, times and periods in a time zone, as epoch milliseconds.

Python's zones decide, never the server's, so that every server gives the same result.
"""

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np
from numpy.typing import NDArray

from ..errors import GeotweetsError
from ..feeder.rows import ID_EPOCH_MS

Numbers = NDArray[np.int64]

MINUTE = 60_000
HOUR = 60 * MINUTE
# 5 November 2010. Earlier ids are serial numbers, and carry no time.
FIRST_TIMED_DAY = 1_288_915_200_000
# In every zone, a period starts on a quarter of a UTC hour.
QUARTER = HOUR // 4
LENGTHS = {"hour": HOUR} | {
    unit: round(days * 24 * HOUR)
    for unit, days in {"day": 1, "week": 7, "month": 30.44, "year": 365.25}.items()
}

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)
# These leave room to step to the next period, within the years that Python has.
_FIRST_DAY, _LAST_DAY = date(2, 1, 1), date(9997, 12, 31)


class Span(NamedTuple):
    """From one moment up to another, which is left out. None leaves an end open."""

    start: int | None = None
    end: int | None = None

    def within(self, other: "Span") -> "Span":
        starts, ends = (
            [t for t in pair if t is not None] for pair in zip(self, other, strict=True)
        )
        return Span(max(starts, default=None), min(ends, default=None))

    def is_empty(self) -> bool:
        return self.start is not None and self.end is not None and self.start >= self.end

    def as_utc(self) -> list[datetime | None]:
        """Both ends, as Postgres's `timestamp`."""
        return [None if end is None else moment_at(end).replace(tzinfo=None) for end in self]


def moment_at(milliseconds: int) -> datetime:
    return _EPOCH + milliseconds * _MILLISECOND


def milliseconds_of(moment: datetime) -> int:
    """Rounded up, so that a tweet before the moment stays before it."""
    return -((_EPOCH - moment) // _MILLISECOND)


def time_of_id(tweet_id: int | np.int64) -> int:
    """A serial id counts as of the first day with times."""
    return max((int(tweet_id) >> 22) + ID_EPOCH_MS, FIRST_TIMED_DAY)


def start_of_day(day: date, zone: ZoneInfo) -> int:
    """Where the clocks skip midnight, this is the moment at which they do."""
    return milliseconds_of(datetime.combine(day, time(), zone))


def span_of_month(first_day: date) -> Span:
    following = (first_day + timedelta(31)).replace(day=1)
    return Span(*(start_of_day(day, ZoneInfo("UTC")) for day in (first_day, following)))


def zone_named(name: object) -> ZoneInfo:
    try:
        return ZoneInfo("UTC" if name is None else str(name))
    except (OSError, ValueError, ZoneInfoNotFoundError):
        raise GeotweetsError(
            f"{str(name)!r} is no time zone.", "Name one such as America/Chicago or Europe/Vienna."
        ) from None


def span_of(first: date | str | None, last: date | str | None, zone: ZoneInfo) -> Span:
    """A last day is included, and a last time of day is where the span ends."""
    last = last if last is None or isinstance(last, str) else _parsed(last)
    if isinstance(last, datetime) and not last.tzinfo and last.time() == time():
        raise GeotweetsError(
            f"{last} is a time, which would leave out that day.",
            f"Give the day, '{last:%Y-%m-%d}', or as text the time to end at, '{last:%F %R}'.",
        )
    span = Span(_edge(first, zone, days_later=0), _edge(last, zone, days_later=1))
    if span.is_empty():
        raise GeotweetsError(f"The first day or time, {first}, is at or after the last, {last}.")
    return span


def _edge(given: date | str | None, zone: ZoneInfo, days_later: int) -> int | None:
    if given is None:
        return None
    parsed = _parsed(given)
    day = parsed.date() if isinstance(parsed, datetime) else parsed
    if not (isinstance(parsed, datetime) and _FIRST_DAY <= day <= _LAST_DAY):
        return start_of_day(min(max(day, _FIRST_DAY), _LAST_DAY) + timedelta(days_later), zone)
    if parsed.tzinfo:
        return milliseconds_of(parsed)
    before, after = (parsed.replace(tzinfo=zone, fold=fold) for fold in (0, 1))
    if before.utcoffset() != after.utcoffset():
        raise GeotweetsError(
            f"The clocks of {zone} skip or repeat {parsed:%F %R}.",
            f"Add its offset: '{before:%F %R%z}' or '{after:%F %R%z}'.",
        )
    return milliseconds_of(before)


def _parsed(given: object) -> date:
    """Through text, which takes the times of pandas and numpy too."""
    text = re.sub(r"(?<=[-T ])(\d)\b", r"0\1", str(given))  # as in 2020-9-1 5:00
    for parse in (date.fromisoformat, datetime.fromisoformat):
        try:
            return parse(text)
        except ValueError:
            continue
    raise GeotweetsError(
        f"{given!r} is no day or time. Write it as '2020-09-11' or '2020-09-11 14:30'."
    )


@dataclass(frozen=True)
class Periods:
    """The hours, days, weeks, months or years of a zone. A week starts on Monday."""

    unit: str
    zone: ZoneInfo

    def start_of(self, milliseconds: int) -> int:
        local = moment_at(milliseconds).astimezone(self.zone)
        if self.unit == "hour":
            return milliseconds_of(local.replace(minute=0, second=0, microsecond=0))
        day = local.date()
        if self.unit == "week":
            day -= timedelta(day.weekday())
        elif self.unit != "day":
            day = day.replace(day=1, month=1 if self.unit == "year" else day.month)
        return start_of_day(day, self.zone)

    def edges(self, first: int, last: int) -> Numbers:
        """The start of each period from that of one moment to that of another, and then the end."""
        length, start = LENGTHS[self.unit], self.start_of(first)
        # Periods differ in length, and steps of half the usual one skip none.
        steps = range(start, last + 2 * length, length // 2)
        starts = np.unique(np.fromiter(map(self.start_of, steps), np.int64))
        return starts[starts.searchsorted(start) : starts.searchsorted(last, "right") + 1]
