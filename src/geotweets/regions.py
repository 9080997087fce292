"""The polygons of a GeoJSON file, and which positions lie in them. An edge counts as inside."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from numpy.typing import ArrayLike, NDArray
from shapely.affinity import translate

from .errors import GeotweetsError

Box = tuple[float, float, float, float]  # west, south, east, north
Json = dict[str, Any]
Points = NDArray[np.float64]

# WGS 84, and the systems of North and South America, Europe and Australia that lie within
# two metres of it.
_DEGREES = re.compile(r"(CRS:?8[34]h?|\b(4326|4979|4269|4674|4258|4283|7844))$", re.IGNORECASE)
_CONVERT = "Convert it: ogr2ogr -t_srs EPSG:4326 regions.geojson FILE"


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
        features = list(_features(json.loads(path.read_bytes())))
        found = [(each, area) for each in features if not (area := _area(each)).is_empty]
        if not found:
            raise GeotweetsError("it has no polygon.", "Draw an area, or buffer points and lines.")
        names = _names([feature for feature, _ in found], name_property)
    except GeotweetsError as error:
        raise GeotweetsError(f"Cannot use {path}: {error}", error.hint) from None
    except OSError as error:
        raise GeotweetsError(f"Cannot read {path}: {error.strerror}.") from None
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise GeotweetsError(f"{path} is not valid GeoJSON: {cause}.", _CONVERT) from None
    areas: dict[str, list[shapely.Geometry]] = {}
    for name, (_, area) in zip(names, found, strict=True):
        areas.setdefault(name, []).append(area)
    return Regions(
        {name: _union(parts) for name, parts in areas.items()}, len(features) - len(found)
    )


def _features(document: Json) -> Iterator[Json]:
    _check_crs(document)
    if document["type"] == "FeatureCollection":
        for feature in document["features"]:
            yield from _features(feature)
    else:
        yield document if document["type"] == "Feature" else {"geometry": document}


def _check_crs(member: Json) -> None:
    if crs := member.get("crs"):
        said = crs if isinstance(crs, str) else crs["properties"]
        name = said if isinstance(said, str) else said.get("name") or said.get("code") or said
        if not _DEGREES.search(str(name)):
            raise GeotweetsError(
                f"it is in another projection, {name}, not in degrees of WGS 84.", _CONVERT
            )


def _area(feature: Json) -> shapely.Geometry:
    return _union([_polygon(rings) for rings in _polygons(feature.get("geometry")) if rings])


def _polygons(geometry: Json | None) -> Iterator[list[Any]]:
    if not geometry:
        return
    _check_crs(geometry)
    kind = geometry["type"]
    if kind == "GeometryCollection":
        for member in geometry["geometries"]:
            yield from _polygons(member)
    elif kind == "MultiPolygon":
        yield from geometry["coordinates"]
    elif kind == "Polygon":
        yield geometry["coordinates"]
    elif kind not in ("Point", "MultiPoint", "LineString", "MultiLineString"):
        raise ValueError(f"it has the type {kind}")


def _polygon(rings: list[Any]) -> shapely.Geometry:
    shell, *holes = (_enclosed_by(_positions(ring)) for ring in rings)
    return shell.difference(_union(holes)) if holes else shell


def _positions(ring: list[Any]) -> Points:
    points = np.array([(position[0], position[1]) for position in [*ring, ring[0]]], float)
    if not np.isfinite(points).all():
        raise ValueError("a coordinate is not a number")
    # Web maps repeat the world to both sides, and rounding leaves the poles at 90.00000000000003.
    wide, high = np.abs(points).max(axis=0)
    if high > 90.001 and wide <= 90 and high <= 180:
        raise GeotweetsError(
            f"it has a latitude of {high:g} degrees.", "Write each position longitude first."
        )
    if high > 90.001 or wide > 720:
        raise GeotweetsError(
            f"it is in another projection: a coordinate of {max(wide, high):,.0f} is not degrees.",
            _CONVERT,
        )
    return points


def _enclosed_by(ring: Points) -> shapely.Geometry:
    """The area within a ring, cut at the 180th meridian."""
    if _jumps_the_meridian(ring):
        ring = np.column_stack([np.unwrap(ring[:, 0], period=360), ring[:, 1]])
        if abs(ring[-1, 0] - ring[0, 0]) > 180:  # it goes round a pole
            pole = np.copysign(90, ring[:, 1].mean())
            ring = np.vstack([ring, (ring[-1, 0], pole), (ring[0, 0], pole)])
    # Borders that were simplified or drawn by hand often cross themselves.
    area = shapely.make_valid(shapely.Polygon(ring), method="structure", keep_collapsed=False)
    if np.abs(ring[:, 0]).max() <= 180:
        return area
    world = shapely.box(-180, -90, 180, 90)
    pieces = [translate(area, turn).intersection(world) for turn in range(-720, 721, 360)]
    return _union([part for part in shapely.get_parts(pieces) if part.area])


def _jumps_the_meridian(ring: Points) -> bool:
    """Whether an edge such as 170 to -170 means the short way, as in a file that is not split."""
    longitudes = ring[:, 0]
    edges = np.abs(np.diff(longitudes))
    if edges.max() <= 180 or np.abs(longitudes).max() > 180.001:
        return False
    if not shapely.Polygon(ring).is_valid:
        return True
    # A box round the world, or a polygon that was split, has long edges that end on the meridian.
    on_meridian = np.abs(longitudes) > 179.999
    edges[(on_meridian[:-1] | on_meridian[1:]) & ((edges < 270) | (edges > 359.998))] = 0
    if edges.max() <= 180:
        return False
    # A tall sliver on the meridian is as likely to mean a band round the world, from -179 to 179.
    height, width = np.ptp(ring[:, 1]), np.ptp(longitudes % 360)
    if edges.max() >= 270 and height <= min(max(5, 2 * width), 90):
        return True
    start, end = longitudes[edges.argmax() :][:2]
    raise GeotweetsError(
        f"the edge from longitude {start:g} to {end:g} could run either way round the Earth.",
        "Add a position in the middle of each edge that spans over 180 degrees.",
    )


def _union(areas: list[shapely.Geometry]) -> shapely.Geometry:
    return areas[0] if len(areas) == 1 else shapely.union_all(areas)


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
