"""What a selection asks for, checked once for the command line and for Python."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np

from ..database import Database
from ..errors import GeotweetsError
from ..id_lists import TWEETS, Ids, as_ids, read_list

if TYPE_CHECKING:
    from ..regions import Regions

Texts = str | int | Iterable[str | int] | None

_CONDITION = """
    _passes_filters(
        tweet_text, tweet_lang, user_id, user_name, latitude, longitude, gps, spatialerror,
        p_bbox => %s::float8[], p_languages => %s, p_user_ids => %s, p_user_names => %s,
        p_gps_only => %s, p_max_error => %s, p_patterns => %s, p_sieve => %s
    )
"""
# Compiling the patterns here makes a faulty one an error, even if no tweet gets as far as them.
_PATTERNS = """
    SELECT patterns, _text_sieve(%s, %s, %s), '' ~* ANY (patterns)
    FROM _text_patterns(%s, %s, %s, %s) AS patterns
"""


@dataclass(frozen=True)
class Filters:
    """The days, the arguments of find_tweets() without their p_, and `within`."""

    first_day: date | None = None
    last_day: date | None = None
    bbox: list[float] | None = None
    languages: list[str] | None = None
    pattern: str | None = None
    user_ids: list[str] | None = None
    user_names: list[str] | None = None
    gps_only: bool = False
    max_error: float | None = None
    words: list[str] | None = None
    hashtags: list[str] | None = None
    all_words: bool = False
    ids: Ids | None = None
    within: "Regions | None" = None

    @classmethod
    def of(
        cls,
        *,
        first_day: date | str | None = None,
        last_day: date | str | None = None,
        bbox: Sequence[float] | None = None,
        languages: Texts = None,
        pattern: str | None = None,
        user_ids: Texts = None,
        user_names: Texts = None,
        gps_only: bool = False,
        max_error: float | None = None,
        words: Texts = None,
        hashtags: Texts = None,
        all_words: bool = False,
        ids: str | PathLike[str] | Iterable[int | str] | None = None,
        within: str | PathLike[str] | None = None,
    ) -> Self:
        """From values as people give them: one text for a list, a day as text, files by name."""
        first, last = _day(first_day), _day(last_day)
        if first and last and first > last:
            raise GeotweetsError(f"The first day, {first}, is after the last, {last}.")
        if isinstance(ids, str | PathLike):
            ids = read_list(Path(ids), TWEETS).ids
        return cls(
            first_day=first,
            last_day=last,
            bbox=None if bbox is None else checked_box(bbox),
            languages=_texts(languages),
            pattern=pattern,
            user_ids=_texts(user_ids),
            user_names=_texts(user_names),
            gps_only=bool(gps_only),
            max_error=None if max_error is None else float(max_error),
            words=_texts(words),
            hashtags=_texts(hashtags),
            all_words=bool(all_words),
            ids=None if ids is None else as_ids(ids),
            within=None if within is None else _regions(Path(within)),
        )

    def condition(self, db: Database) -> str:
        """SQL for a row of final_db. The days, `ids` and `within` are left to the caller."""
        texts = self.pattern, self.words, self.hashtags
        [(patterns, sieve, _)] = db.execute(_PATTERNS, *texts, *texts, self.all_words)
        others = self.bbox, self.languages, self.user_ids, self.user_names
        return db.bind(_CONDITION, *others, self.gps_only, self.max_error, patterns, sieve)


def checked_box(numbers: Sequence[float]) -> list[float]:
    if len(numbers) != 4:
        raise GeotweetsError("A box is four numbers: WEST,SOUTH,EAST,NORTH.")
    west, south, east, north = map(float, numbers)
    if not (abs(west) <= 180 and abs(east) <= 180 and -90 <= south <= north <= 90):
        raise GeotweetsError(
            "The order is WEST,SOUTH,EAST,NORTH, with longitudes within ±180, latitudes within "
            "±90, and south below north."
        )
    return [west, south, east, north]


def _day(given: date | str | None) -> date | None:
    if isinstance(given, datetime):
        raise GeotweetsError(f"{given} is a time. Give a day in UTC, such as '2020-09-11'.")
    try:
        return date.fromisoformat(given) if isinstance(given, str) else given
    except ValueError:
        raise GeotweetsError(f"{given!r} is no day. Write it as '2020-09-11'.") from None


def _texts(given: Texts) -> list[str] | None:
    if given is None:
        return None
    if isinstance(given, str):
        given = given.split(",")  # as on the command line
    items = list(given) if isinstance(given, Iterable) else [given]
    if any(isinstance(item, float | np.floating) for item in items):
        raise GeotweetsError("A filter holds floats, which round ids. Give text or integers.")
    return [str(item).strip() for item in items]


def _regions(path: Path) -> "Regions":
    from ..regions import read_regions  # Only now, as shapely is slow to import.

    return read_regions(path)
