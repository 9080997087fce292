"""Feed files with a few tweets each. The usual samples would take too long for 98,600 hours."""

import gzip
from collections.abc import Iterable
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from geotweets.sample.producers import CGA_HEADER, SALZBURG_HEADER
from geotweets.sample.tweets import ID_EPOCH_MS

HOUR = timedelta(hours=1)
WORDS = ("coffee", "rain", "storm", "harbour", "concert", "traffic", "sunset")


class Tweet(NamedTuple):
    id: int
    time: datetime
    user: int
    text: str
    latitude: float
    longitude: float


def tweets_of(hour: datetime) -> list[Tweet]:
    """Three by users who return for years, for one day and for six hours, and one in minute 59."""
    number = (hour - datetime(1970, 1, 1)) // HOUR
    users = {
        7: 1_000_000 + number % 997,
        23: 2_000_000 + number // 24,
        41: 3_000_000 + number // 6,
        59: 4_000_000 + number % 4999,
    }
    return [
        Tweet(
            id=(number * 3_600_000 + minute * 60_000 - ID_EPOCH_MS) << 22 | 1_400_001 + minute,
            time=hour.replace(minute=minute),
            user=user,
            text=f"{WORDS[(number + minute) % len(WORDS)]} at pier{number % 1009} #day{hour.day}",
            latitude=user % 120 - 59.5,
            longitude=user % 350 - 174.5,
        )
        for minute, user in users.items()
    ]


def write_hours(data_dir: Path, hours: Iterable[datetime]) -> None:
    for hour in hours:
        for path, content in files_of(hour).items():
            (data_dir / path).parent.mkdir(parents=True, exist_ok=True)
            (data_dir / path).write_bytes(content)


def files_of(hour: datetime) -> dict[str, bytes]:
    """The feeds share a tweet in each hour. One hour in ten has a torn record."""
    first, second, third, last = tweets_of(hour)
    salzburg = [*map(_salzburg_record, (first, second, last))]
    cga = [*map(_cga_record, (second, third))]
    if hour.hour % 6 == 0:  # CGA writes minute 59 to the next hour's file.
        cga.insert(0, _cga_record(tweets_of(hour - HOUR)[-1]))
    if (hour.day * 24 + hour.hour) % 10 == 0:
        salzburg.insert(1, f"{first.id + 2}\t{first.time}\ttorn\n")
    return {
        f"sbg/{hour.year}/{hour.year}_{hour.month}_{hour:%d_%H}.csv.gz": gzip.compress(
            SALZBURG_HEADER + "".join(salzburg).encode(), mtime=0
        ),
        cga_path(hour): CGA_HEADER + "".join(cga).encode(),
    }


def cga_path(hour: datetime) -> str:
    return f"cga/{hour.year}/geo_tweets_hour_{hour:%Y_%m_%d_%H}.csv"


def _salzburg_record(t: Tweet) -> str:
    return (
        f"{t.id}\t{t.time}\t{t.text}\t\ten\tweb\tTown {t.user % 50}\t\t0\t0\t\t\t{t.user}"
        f"\tu{t.user}\t\t10\t20\t30\t40\ten\t{t.latitude}\t{t.longitude}\t{{3}}\tTrue\t10.0\n"
    )


def _cga_record(t: Tweet) -> str:
    return (
        f"{t.id},{t.time},{t.latitude},{t.longitude},0,0,{t.user},u{t.user},web,,,,{t.text},en\r\n"
    )
