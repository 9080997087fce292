"""Counts the tweets of a result whose position is too vague for the area that holds it.

A tweet without GPS lies at the centre of its place, which may be a whole country. Its position is
too vague if its `spatialerror` is above the radius of a circle that is as large as the area.
"""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import csv

from .filters import Filters

if TYPE_CHECKING:
    from ..regions import Regions

# From this share of an area's tweets on, the user is told.
MANY = 0.1
_METRES_A_DEGREE = 111_195
_FIELDS = ["longitude", "latitude", "spatialerror"]

Floats = NDArray[np.float64]
Pairs = tuple[NDArray[np.intp], NDArray[np.intp]]  # a position's index, and that of its area


class _Boxes:
    """Answers as Regions does, without the time that shapely takes to import."""

    def __init__(self, boxes: list[list[float]]) -> None:
        self._west, self._south, east, self._north = np.array(boxes).T
        self._width = np.where(east < self._west, east + 360, east) - self._west

    def radii(self) -> Floats:
        narrowing = np.cos(np.radians(self._south + self._north) / 2)
        degrees: Floats = np.sqrt(self._width * narrowing * (self._north - self._south) / np.pi)
        return degrees * _METRES_A_DEGREE

    def locate(self, longitudes: Floats, latitudes: Floats) -> Pairs:
        x, y = longitudes[:, None], latitudes[:, None]
        is_inside = (
            ((x - self._west) % 360 <= self._width) & (self._south <= y) & (y <= self._north)
        )
        points, boxes = is_inside.nonzero()
        return points, boxes


class Vagueness:
    """A filter's areas are judged together, as they have no names, and each region by itself."""

    def __init__(self, filters: Filters, regions: "Regions | None") -> None:
        areas = {"box": filters.bbox and _Boxes(filters.bbox), "boundaries": filters.within}
        self._filters = {word: (each, each.radii()) for word, each in areas.items() if each}
        self._regions = regions
        self._radii = regions.radii() if regions else np.empty(0)
        self._tweets, self._vague = 0, dict.fromkeys(self._filters, 0)
        self._regional_tweets, self._regional_vague = np.zeros((2, len(self._radii)), np.int64)

        least = min((radii.min() for _, radii in self._filters.values()), default=None)
        # The SQL expressions that `add` needs. Without regions, a precise position is of no use.
        self.fields = _FIELDS if regions else []
        if not regions and least is not None and (filters.max_error or np.inf) > least:
            self.fields = [f"CASE WHEN spatialerror > {least} THEN {name} END" for name in _FIELDS]

    def add(self, table: pa.Table, tweets: NDArray[np.int64], located: Pairs | None = None) -> None:
        """Each row has `fields`, and stands for so many tweets. `located` are its regions."""
        if not self.fields:
            return
        x, y, errors = (table[field].to_numpy() for field in self.fields)
        self._tweets += int(tweets.sum())
        for word, (areas, radii) in self._filters.items():
            points, places = areas.locate(x, y)
            # Where areas overlap, it is enough for one to be large.
            is_vague = np.zeros(len(table), bool)
            is_vague[points] = True
            is_vague[points[~(errors[points] > radii[places])]] = False
            self._vague[word] += int(tweets[is_vague].sum())
        if self._regions:
            points, places = located or self._regions.locate(x, y)
            is_vague = errors[points] > self._radii[places]
            np.add.at(self._regional_tweets, places, tweets[points])
            np.add.at(self._regional_vague, places, tweets[points] * is_vague)

    def take_from(self, chunks: Iterable[bytes], marks: bytes) -> Iterator[bytes]:
        """Adds rows of CSV that end in `fields`, and gives them without those fields.

        `marks` are the delimiter and the quote. Reading the tweets twice would cost more.
        """
        if not self.fields:
            yield from chunks
            return
        for chunk in chunks:
            rest, endings = _split_off(chunk, marks, len(self.fields))
            table = csv.read_csv(
                pa.py_buffer(endings),
                csv.ReadOptions(column_names=["", *self.fields], use_threads=False),
                csv.ParseOptions(delimiter=marks[:1].decode()),
                csv.ConvertOptions(column_types=dict.fromkeys(self.fields, pa.float64())),
            )
            self.add(table, np.ones(len(table), np.int64))
            yield rest

    def notes(self) -> list[str]:
        found = {
            f"the {word}": [f"{vague:,} of {self._tweets:,}"]
            for word, vague in self._vague.items()
            if vague and vague >= MANY * self._tweets
        }
        tweets, vague = self._regional_tweets, self._regional_vague
        names = self._regions.names if self._regions else []
        named = [
            f"{names[n]} ({vague[n]:,} of {tweets[n]:,})"
            for n in np.argsort(-vague, kind="stable")
            if vague[n] and vague[n] >= MANY * tweets[n]
        ]
        if named:
            others = [f"and {len(named) - 5:,} more"] if named[5:] else []
            found["their region"] = named[:5] + others
        return [
            f"Many tweets have a position too vague for {area}: {', '.join(counts)}. "
            "Their spatialerror is more than the area's radius. --max-error leaves them out."
            for area, counts in found.items()
        ]


def _split_off(chunk: bytes, marks: bytes, fields: int) -> tuple[bytes, bytes]:
    """Rows without their last fields, which are numbers, and rows of those after a delimiter."""
    text = np.frombuffer(chunk, np.uint8)
    delimiters, quotes, breaks = (np.flatnonzero(text == mark) for mark in marks + b"\n")
    # A line break ends a row if the quotes before it come in pairs.
    ends = breaks[quotes.searchsorted(breaks) % 2 == 0]
    cuts = delimiters[delimiters.searchsorted(ends) - fields].tolist()
    rows = [chunk[start:cut] for start, cut in zip([0, *(ends + 1).tolist()], cuts, strict=False)]
    endings = [chunk[cut : end + 1] for cut, end in zip(cuts, ends.tolist(), strict=True)]
    return b"\n".join([*rows, b""]), b"".join(endings)
