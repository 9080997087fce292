"""The days that a report covers."""

from datetime import date, datetime, time
from typing import NamedTuple


class Days(NamedTuple):
    """Both are included, and None leaves an end open."""

    first: date | None = None
    last: date | None = None

    def as_times(self) -> tuple[datetime | None, datetime | None]:
        start = datetime.combine(self.first, time.min) if self.first else None
        return start, datetime.combine(self.last, time.max) if self.last else None

    def __str__(self) -> str:
        ends = [f"{word} {day}" for word, day in zip(("from", "to"), self, strict=True) if day]
        return " ".join(ends) or "all days"
