"""The named regions of a file, and which positions lie in them. An edge counts as inside."""

import json
from collections import Counter
from pathlib import Path

import numpy as np
import shapely
from numpy.typing import ArrayLike, NDArray

from .errors import GeotweetsError
from .geojson import CONVERT, Json, Points, area_of, features_of, union

Box = tuple[float, float, float, float]  # west, south, east, north


class Regions:
    def __init__(self, areas: dict[str, shapely.Geometry], skipped: int = 0) -> None:
        self.names = list(areas)
        self.skipped = skipped  # features without a polygon
        self._parts, self._region_of_part = shapely.get_parts(
            list(areas.values()), return_index=True
        )
        shapely.prepare(self._parts)
        self._tree = shapely.STRtree(self._parts)

    def boxes(self, at_most: int = 8) -> list[Box]:
        """Boxes that hold every region. They do not touch, and none crosses the 180th meridian."""
        groups = [shapely.bounds(self._parts)]
        while len(groups) < at_most:
            gaps = [_widest_gap(group) for group in groups]
            widest = max(range(len(gaps)), key=lambda index: gaps[index][0])
            width, is_before = gaps[widest]
            if width <= 0:
                break
            group = groups.pop(widest)
            groups += [group[is_before], group[~is_before]]
        return [(*g[:, :2].min(axis=0).tolist(), *g[:, 2:].max(axis=0).tolist()) for g in groups]

    def locate(
        self, longitudes: ArrayLike, latitudes: ArrayLike
    ) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Pairs of a position's index and a region's, in that order. NaN lies nowhere."""
        x, y = np.asarray(longitudes, float), np.asarray(latitudes, float)
        known = np.flatnonzero(np.isfinite(x) & np.isfinite(y))
        near, parts = self._tree.query(shapely.points(x[known], y[known]))
        near = known[near]
        inside = shapely.intersects_xy(self._parts[parts], x[near], y[near])
        # Two parts of one region can share a corner.
        pairs = np.unique(near[inside] * len(self.names) + self._region_of_part[parts[inside]])
        return pairs // len(self.names), pairs % len(self.names)

    def contains(self, longitudes: ArrayLike, latitudes: ArrayLike) -> NDArray[np.bool_]:
        """For each position, whether any region holds it."""
        inside = np.zeros(np.shape(longitudes), bool)
        inside[self.locate(longitudes, latitudes)[0]] = True
        return inside


def read_regions(path: Path, name_property: str | None = None) -> Regions:
    """A region for each feature. With `name_property`, one for each value of that property."""
    try:
        features = list(features_of(json.loads(path.read_bytes())))
        found = [(each, area) for each in features if not (area := area_of(each)).is_empty]
        if not found:
            raise GeotweetsError("it has no polygon.", "Draw an area, or buffer points and lines.")
        names = _names([feature for feature, _ in found], name_property)
    except GeotweetsError as error:
        raise GeotweetsError(f"Cannot use {path}: {error}", error.hint) from None
    except OSError as error:
        raise GeotweetsError(f"Cannot read {path}: {error.strerror}.") from None
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise GeotweetsError(f"{path} is not valid GeoJSON: {cause}.", CONVERT) from None
    areas: dict[str, list[shapely.Geometry]] = {}
    for name, (_, area) in zip(names, found, strict=True):
        areas.setdefault(name, []).append(area)
    return Regions(
        {name: union(parts) for name, parts in areas.items()}, len(features) - len(found)
    )


def _names(features: list[Json], name_property: str | None) -> list[str]:
    properties = [feature.get("properties") or {} for feature in features]
    keys = list(dict.fromkeys(key for each in properties for key in each))
    if name_property is not None:
        if lacking := sum(each.get(name_property) is None for each in properties):
            raise GeotweetsError(
                f"{lacking} of {len(features)} polygons lack the property {name_property}.",
                f"Its properties are: {', '.join(keys) or 'none'}.",
            )
        return [str(each[name_property]) for each in properties]

    def fitness(key: str) -> tuple[bool, bool, int]:
        """`name`, or else the most telling of such as NAME_1 and NAME_2, or else of any text."""
        texts = {each[key] for each in properties if isinstance(each.get(key), str)}
        return key.lower() == "name", bool(texts) and "name" in key.lower(), len(texts)

    best = max(keys, key=fitness, default=None)
    names = [
        next(str(name) for name in (each.get(best), feature.get("id"), number) if name is not None)
        for number, (feature, each) in enumerate(zip(features, properties, strict=True), start=1)
    ]
    uses = Counter(names)
    return [f"{name} ({n})" if uses[name] > 1 else name for n, name in enumerate(names, start=1)]


def _widest_gap(bounds: Points) -> tuple[float, NDArray[np.bool_]]:
    """The widest empty strip that runs between these boxes, and which of them lie before it."""
    gaps = []
    for axis in (0, 1):
        ordered = bounds[bounds[:, axis].argsort()]
        reach = np.maximum.accumulate(ordered[:, axis + 2])
        widths = np.append(ordered[1:, axis] - reach[:-1], 0)
        gaps.append((float(widths.max()), bounds[:, axis] <= reach[widths.argmax()]))
    return max(gaps, key=lambda gap: gap[0])
