"""The days that a report covers."""

from datetime import date
from typing import NamedTuple


class Days(NamedTuple):
    """Both are included, and None leaves an end open."""

    first: date | None = None
    last: date | None = None

    def __str__(self) -> str:
        ends = [f"{word} {day}" for word, day in zip(("from", "to"), self, strict=True) if day]
        return " ".join(ends) or "all days"
