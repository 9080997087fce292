"""Named regions, and which positions lie in them. An edge counts as inside."""

import hashlib
import json
from collections.abc import Sequence
from os import PathLike

import numpy as np
import shapely
from numpy.typing import ArrayLike, NDArray
from pyproj.exceptions import ProjError

from ..errors import GeotweetsError
from .features import features_of
from .names import chosen_names, numbered_names, unique_key
from .outlines import EARTH_RADIUS, Points, Projection, union

Box = tuple[float, float, float, float]  # west, south, east, north


class Regions:
    def __init__(self, areas: dict[str, shapely.Geometry], notes: Sequence[str] = ()) -> None:
        self.names = list(areas)
        self.areas = list(areas.values())
        self.notes = list(notes)  # what the user should know of how they were read
        self._parts, self._region_of_part = shapely.get_parts(self.areas, return_index=True)
        shapely.prepare(self._parts)
        self._tree = shapely.STRtree(self._parts)

    def record(self) -> dict[str, object]:
        """What tells these regions from others."""
        outlines = shapely.to_wkb(shapely.normalize(self.areas), byte_order=1)
        digest = hashlib.sha256(json.dumps(self.names).encode() + b"".join(outlines))
        return {"count": len(self.names), "sha256": digest.hexdigest()}

    def radii(self) -> NDArray[np.float64]:
        """For each region, the radius in metres of a circle that is about as large."""
        latitudes = np.radians(shapely.get_y(shapely.centroid(self._parts)))
        sizes = shapely.area(self._parts) * np.cos(latitudes) * np.radians(EARTH_RADIUS) ** 2
        return np.sqrt(np.bincount(self._region_of_part, sizes) / np.pi)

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


def read_regions(source: object, name_property: str | None = None) -> Regions:
    """A region for each feature. With `name_property`, one for each value of that property.

    `source` is a file's name, a GeoDataFrame or a shape.
    """
    label = source if isinstance(source, str | PathLike) else f"the {type(source).__name__}"
    try:
        features = features_of(source)
        projection = Projection(features.crs)
        areas = [projection.area_of(shape) for shape in features.shapes]
        kept = [index for index, area in enumerate(areas) if not area.is_empty]
        if not kept:
            raise GeotweetsError("it has no polygon.", "Draw an area, or buffer points and lines.")
        properties = {key: [each[n] for n in kept] for key, each in features.properties.items()}
        key = unique_key(properties) if name_property is None else name_property
        if key is None:
            names = numbered_names(properties, len(kept))
        else:
            names = chosen_names(properties, key, len(kept))
    except GeotweetsError as error:
        raise GeotweetsError(f"Cannot use {label}: {error}", error.hint) from None
    except ProjError as error:
        raise GeotweetsError(f"Cannot use the projection of {label}: {error}") from None
    named: dict[str, list[shapely.Geometry]] = {}
    for name, index in zip(names, kept, strict=True):
        named.setdefault(name, []).append(areas[index])
    skipped = len(areas) - len(kept)
    notes = [f"Left out the features of {label} that have no polygon: {skipped:,}."]
    return Regions({name: union(parts) for name, parts in named.items()}, notes if skipped else [])


def read_all(sources: object) -> Regions:
    """The areas of one source or of a list, for a filter: their names are only numbers."""
    read = [read_regions(s) for s in (sources if isinstance(sources, list | tuple) else [sources])]
    if not read:
        raise GeotweetsError("The list of boundaries is empty.")
    areas = [area for regions in read for area in regions.areas]
    notes = [note for regions in read for note in regions.notes]
    return Regions({str(number): area for number, area in enumerate(areas)}, notes)


def _widest_gap(bounds: Points) -> tuple[float, NDArray[np.bool_]]:
    """The widest empty strip that runs between these boxes, and which of them lie before it."""
    gaps = []
    for axis in (0, 1):
        ordered = bounds[bounds[:, axis].argsort()]
        reach = np.maximum.accumulate(ordered[:, axis + 2])
        widths = np.append(ordered[1:, axis] - reach[:-1], 0)
        gaps.append((float(widths.max()), bounds[:, axis] <= reach[widths.argmax()]))
    return max(gaps, key=lambda gap: gap[0])
