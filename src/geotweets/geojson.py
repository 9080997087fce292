"""Turns GeoJSON into valid areas, in degrees and cut at the 180th meridian."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.affinity import translate

from .errors import GeotweetsError

Json = dict[str, Any]
Points = NDArray[np.float64]

# WGS 84, and the systems of North and South America, Europe and Australia that lie within
# two metres of it.
_DEGREES = re.compile(r"(CRS:?8[34]h?|\b(4326|4979|4269|4674|4258|4283|7844))$", re.IGNORECASE)
CONVERT = "Convert it: ogr2ogr -t_srs EPSG:4326 regions.geojson FILE"


def features_of(document: Json) -> Iterator[Json]:
    _check_crs(document)
    if document["type"] == "FeatureCollection":
        for feature in document["features"]:
            yield from features_of(feature)
    else:
        yield document if document["type"] == "Feature" else {"geometry": document}


def _check_crs(member: Json) -> None:
    if crs := member.get("crs"):
        said = crs if isinstance(crs, str) else crs["properties"]
        name = said if isinstance(said, str) else said.get("name") or said.get("code") or said
        if not _DEGREES.search(str(name)):
            raise GeotweetsError(
                f"it is in another projection, {name}, not in degrees of WGS 84.", CONVERT
            )


def area_of(feature: Json) -> shapely.Geometry:
    return union([_polygon(rings) for rings in _polygons(feature.get("geometry")) if rings])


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
    return shell.difference(union(holes)) if holes else shell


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
            CONVERT,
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
    return union([part for part in shapely.get_parts(pieces) if part.area])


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


def union(areas: list[shapely.Geometry]) -> shapely.Geometry:
    return areas[0] if len(areas) == 1 else shapely.union_all(areas)
