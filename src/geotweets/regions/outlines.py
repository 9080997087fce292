"""Turns outlines in any projection into valid areas, in degrees and cut at the 180th meridian."""

from collections.abc import Iterator

import numpy as np
import pyproj
import shapely
from numpy.typing import NDArray
from shapely.affinity import translate

from ..errors import GeotweetsError

Points = NDArray[np.float64]

EARTH_RADIUS = 6_371_000  # metres

_WGS_84 = pyproj.CRS("OGC:CRS84")
# Rounding leaves the edge of the world at such as 179.9999999 and 90.00000000000003.
_ROUNDING = 0.002
# An edge whose ends are both this near the 180th meridian may be meant to step over it.
_NEAR_MERIDIAN = 30
_POLAR_LATITUDE = 50
_NAME_THE_PROJECTION = "Save it with its projection: a Shapefile needs its .prj file."


class Projection:
    """The coordinate system of some outlines. Without one, they must be in degrees."""

    def __init__(self, crs: object) -> None:
        self._crs = pyproj.CRS(crs).to_2d() if crs else _WGS_84
        # A GeoPackage has such names for the lack of one.
        if self._crs.name.lower().startswith("undefined"):
            self._crs = _WGS_84
        if self._crs.is_engineering:
            cause = f"{self._crs.name} is a local grid, with no place on the Earth."
            raise GeotweetsError(cause, _NAME_THE_PROJECTION)
        self._to_degrees = None
        if not self._crs.equals(_WGS_84, ignore_axis_order=True):
            self._to_degrees = pyproj.Transformer.from_crs(self._crs, _WGS_84, always_xy=True)
        self._is_geographic = self._crs.is_geographic
        # The unit of a geographic system is given in radians.
        unit = self._crs.axis_info[0].unit_conversion_factor
        self._kilometre = 1000 / (unit * EARTH_RADIUS if self._is_geographic else unit)

    def area_of(self, shape: shapely.Geometry | None) -> shapely.Geometry:
        """What the polygons of a shape cover. Points and lines cover nothing."""
        areas = []
        for polygon in _polygons(shape):
            rings = [_enclosed_by(self._in_degrees(ring)) for ring in shapely.get_rings(polygon)]
            # World maps give Antarctica a tiny ring round the pole first, and then its coast.
            shell, *holes = sorted(rings, key=lambda ring: -ring.area)
            areas.append(shell.difference(union(holes)) if holes else shell)
        return union(areas)

    def _in_degrees(self, ring: shapely.LinearRing) -> Points:
        """Longitudes run on past ±180 where the ring crosses the meridian."""
        points: Points = shapely.get_coordinates(shapely.force_2d(ring))
        if not np.isfinite(points).all():
            raise GeotweetsError("a coordinate is not a number.")
        if self._is_geographic:
            _require_degrees(points)
            points = _continued_over_the_meridian(points)
        if self._to_degrees is None:
            return points
        # An edge that is straight in its own projection is a curve in degrees.
        line = shapely.LineString(points)
        if line.length:
            line = line.segmentize(max(self._kilometre, line.length / 10_000))
        x, y = self._to_degrees.transform(*shapely.get_coordinates(line).T)
        if not np.isfinite([x, y]).all():
            raise GeotweetsError(
                f"it has a position that is not on the Earth in {self._crs.name}.",
                _NAME_THE_PROJECTION,
            )
        return np.column_stack([np.unwrap(x, period=360), y])


def union(areas: list[shapely.Geometry]) -> shapely.Geometry:
    return areas[0] if len(areas) == 1 else shapely.union_all(areas)


def _polygons(shape: shapely.Geometry | None) -> Iterator[shapely.Polygon]:
    if isinstance(shape, shapely.MultiPolygon | shapely.GeometryCollection):
        for part in shape.geoms:
            yield from _polygons(part)
    elif isinstance(shape, shapely.Polygon) and not shape.is_empty:
        yield shape


def _require_degrees(points: Points) -> None:
    wide, high = np.abs(points).max(axis=0)
    if high > 90 + _ROUNDING and wide <= 90 and high <= 180:
        raise GeotweetsError(
            f"it has a latitude of {high:g} degrees.", "Write each position longitude first."
        )
    if high > 90 + _ROUNDING or wide > 720:  # Web maps repeat the world to both sides.
        raise GeotweetsError(
            f"it is in another projection: a coordinate of {max(wide, high):,.0f} is not degrees.",
            _NAME_THE_PROJECTION,
        )


def _continued_over_the_meridian(ring: Points) -> Points:
    """Edges are straight, as RFC 7946 says, unless the ring plainly steps over the meridian."""
    if np.ptp(ring[:, 0]) <= 180 or np.abs(ring[:, 0]).max() > 180 + _ROUNDING:
        return ring
    is_repeat = np.append(False, ~np.diff(ring, axis=0).any(axis=1))
    ring = np.delete(ring, is_repeat, axis=0)
    widths = np.diff(ring[:, 0])
    is_long = (np.abs(widths) > 180) & ~_is_frame(ring)
    if not is_long.any():
        return ring
    turns = np.append(0, np.cumsum(-np.sign(widths) * is_long))
    stepping: Points = ring + np.outer(turns, [360, 0])
    ends = np.column_stack([ring[:-1, 0], ring[1:, 0]])[is_long]
    is_near = np.abs(ends).min() >= 180 - _NEAR_MERIDIAN
    is_sound = shapely.Polygon(ring).is_valid
    if turns[-1]:  # The short way, it goes round a pole.
        is_polar = np.abs(ring[:, 1]).min() >= _POLAR_LATITUDE and np.ptp(ring[:, 1]) < 90
        is_plain = is_polar and (_steps_like_a_map(stepping, is_long) or not is_sound)
    else:
        only_stepping_is_sound = not is_sound and shapely.Polygon(stepping).is_valid
        is_plain = is_near and (_steps_like_a_map(stepping, is_long) or only_stepping_is_sound)
    if is_plain:
        return stepping
    if is_sound and (not is_near or np.abs(ends).min() > 180 - _ROUNDING):
        return ring
    start, end = ends[0]
    raise GeotweetsError(
        f"the edge from longitude {start:g} to {end:g} could run either way round the Earth.",
        "For the long way, add a position in the middle of each such edge. For the short way, "
        f"split the polygon at the 180th meridian, or write {min(start, end) + 360:g} for "
        f"{min(start, end):g} and likewise all longitudes beyond it.",
    )


def _is_frame(ring: Points) -> NDArray[np.bool_]:
    """For each edge, whether it runs along a pole, or from one side of the map to the other."""
    on_side, on_pole = (np.abs(ring[:-1]) > np.array([180, 90]) - _ROUNDING).T
    is_full = np.abs(np.diff(ring[:, 0])) > 360 - 2 * _ROUNDING
    along_side = on_side & np.roll(on_side, -1) & ~is_full
    between_sides = is_full & np.roll(along_side, 1) & np.roll(along_side, -1)
    is_frame: NDArray[np.bool_] = between_sides | (on_pole & np.roll(on_pole, -1))
    return is_frame


def _steps_like_a_map(stepping: Points, is_step: NDArray[np.bool_]) -> bool:
    """Whether it is drawn in short edges, and those over the meridian are much like the others."""
    widths, heights = np.abs(np.diff(stepping, axis=0)).T
    is_fine = np.median(np.hypot(widths, heights)) <= 10
    return bool(is_fine and widths[is_step].max() <= min(30, 4 * widths[~is_step].max(initial=0)))


def _enclosed_by(ring: Points) -> shapely.Geometry:
    """The area within a ring, cut at the 180th meridian."""
    if abs(ring[-1, 0] - ring[0, 0]) > 180:  # it goes round a pole
        pole = np.copysign(90, ring[:, 1].mean())
        ring = np.vstack([ring, (ring[-1, 0], pole), (ring[0, 0], pole)])
    if len(ring) < 4:
        return shapely.Polygon()
    # Borders that were simplified or drawn by hand often cross themselves.
    area = shapely.make_valid(shapely.Polygon(ring), method="structure", keep_collapsed=False)
    if np.abs(ring[:, 0]).max() <= 180:
        return area
    world = shapely.box(-180, -90, 180, 90)
    pieces = [translate(area, turn).intersection(world) for turn in range(-720, 721, 360)]
    return union([part for part in shapely.get_parts(pieces) if part.area])
