"""A sample of some days' tweets, at a cost that does not grow with the archive."""

from bisect import bisect_right
from itertools import accumulate

from ..database import Database, Row
from .days import Days

# As many tweets as sample_tweets() gives.
PROBES = 3000
TWEETS_A_PROBE = 30
_HOUR_MS = 3_600_000


def sample_of(db: Database, days: Days, hours: list[Row]) -> str:
    """SQL for a FROM clause. `hours` are those of the days, with their `time` and `tweets`."""
    if days == Days():
        return "sample_tweets()"
    size = PROBES * TWEETS_A_PROBE
    busy = [hour for hour in hours if hour["tweets"]]
    if sum(hour["tweets"] for hour in busy) <= size:
        every = "(SELECT * FROM tweets_between(%s::date, %s::date + 1) LIMIT %s)"
        return db.bind(every, days.first, days.last, size)
    times = [*_probes(busy), busy[-1]["time"] + _HOUR_MS]
    return db.bind("_tweets_after(%s::bigint[], %s)", times, TWEETS_A_PROBE)


def _probes(hours: list[Row]) -> list[int]:
    """Times with equally many tweets between them, so that a busy hour weighs more."""
    *before, total = accumulate((hour["tweets"] for hour in hours), initial=0)
    times = []
    for probe in range(PROBES):
        nth = probe * total // PROBES
        index = bisect_right(before, nth) - 1
        hour = hours[index]
        times.append(hour["time"] + (nth - before[index]) * _HOUR_MS // hour["tweets"])
    return times
