"""The columns of an extract: those of final_db, and those that are made from them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from ..database import Database
from ..errors import GeotweetsError

if TYPE_CHECKING:
    from ..regions import Regions

# The stored columns that each is made from.
DERIVED = {"created_at": ["tweet_date"], "geometry": ["longitude", "latitude"]}

_STORED = """
    SELECT attname, format_type(atttypid, NULL) FROM pg_attribute
    WHERE attrelid = 'final_db'::regclass AND attnum > 0 AND NOT attisdropped
    ORDER BY attnum
"""
# RFC 3339, which GDAL and so QGIS take for a time.
_CREATED_AT = """to_char(epoch_time(tweet_date), 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"')"""


class Columns:
    """With `regions`, the column `region` follows those that `names` gives."""

    def __init__(
        self, db: Database, chosen: Sequence[str] | None = None, regions: "Regions | None" = None
    ) -> None:
        self._stored: dict[str, str] = dict(db.execute(_STORED))
        self.regions = regions
        self.in_several_regions = 0
        self.chosen = None if chosen is None else self._checked(chosen)

    def names(self, *by_default: str) -> list[str]:
        """Those that were chosen, or else the stored ones and these."""
        return self.chosen or [*self._stored, *by_default]

    def types(self, names: Iterable[str]) -> dict[str, str]:
        """Postgres's types of the fields that `Selection.csv` gives for these names."""
        names = [*names, "region"] if self.regions else names
        return {name: self._stored.get(name, "character varying") for name in names}

    def with_regions(
        self,
        chunks: Iterable[bytes],
        marks: bytes,
        spell: Callable[[str | None], bytes],
    ) -> Iterator[bytes]:
        """Replaces the longitude and the latitude that end each row with the name of their region.

        `marks` are the delimiter and the quote, and `spell` gives the end of a row.
        """
        assert self.regions
        delimiter, quote = marks[:1], marks[1]
        endings = [spell(name) for name in [*self.regions.names, None]]
        for chunk in chunks:
            rows, *position = zip(
                *(row.rsplit(delimiter, 2) for row in _rows(chunk, quote)), strict=True
            )
            points, places = self.regions.locate(
                *([float(n or "nan") for n in p] for p in position)
            )
            located, firsts, holders = np.unique(points, return_index=True, return_counts=True)
            self.in_several_regions += int((holders > 1).sum())
            region = np.full(len(rows), -1)
            region[located] = places[firsts]
            yield b"".join(row + endings[n] for row, n in zip(rows, region.tolist(), strict=True))

    def notes(self) -> list[str]:
        note = "Tweets that lie in several regions got the first of them: {:,}."
        return [note.format(self.in_several_regions)] if self.in_several_regions else []

    def _checked(self, chosen: Sequence[str]) -> list[str]:
        names = [name for name in dict.fromkeys(chosen) if not (self.regions and name == "region")]
        known = [*self._stored, *DERIVED]
        if not names or not set(names) <= set(known):
            unknown = ", ".join(repr(name) for name in names if name not in known)
            raise GeotweetsError(
                f"There is no column {unknown}." if unknown else "No column of a tweet is named.",
                f"Choose from: {', '.join(known)}. With regions there is also region.",
            )
        return names


def as_sql(name: str) -> str:
    """A column for the formats that the server spells."""
    if name == "geometry":
        raise GeotweetsError(
            "Only Parquet has the column geometry.", "Name longitude and latitude instead."
        )
    return _CREATED_AT if name == "created_at" else f'"{name}"'


def is_id(column: str) -> bool:
    """Ids outgrow the doubles of JavaScript and of spreadsheets, so those get them as text."""
    return column.endswith("_id")


def _rows(chunk: bytes, quote: int) -> Iterator[bytes]:
    """A line break ends a row if the quotes before it come in pairs."""
    characters = np.frombuffer(chunk, np.uint8)
    breaks, quotes = (np.flatnonzero(characters == mark) for mark in (ord("\n"), quote))
    ends = breaks[quotes.searchsorted(breaks) % 2 == 0].tolist()
    return (chunk[start + 1 : end] for start, end in zip([-1, *ends], ends, strict=False))
