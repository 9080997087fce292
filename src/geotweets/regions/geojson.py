"""Reads GeoJSON, also with one feature a line.

GDAL is not asked, as it skips what is malformed, and follows links that a file holds.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyproj
import shapely

from ..errors import GeotweetsError

FORMATS = "Give a zipped Shapefile, a GeoPackage or GeoJSON."
_TEXT = re.compile(r"\S")
_SHAPE_MEMBERS = {"coordinates", "geometries"}
_WITHOUT_AREA = ("point", "multipoint", "linestring", "multilinestring")

Object = dict[str, Any]


def read_geojson(data: bytes) -> tuple[list[Object], object]:
    """The features, each with a shape as its geometry, and their coordinate system."""
    systems: set[str] = set()

    def note_crs(found: Object) -> Object:
        if found.get("crs") is not None and found.keys() & {
            "features",
            "geometry",
            *_SHAPE_MEMBERS,
        }:
            systems.add(_crs_name(found["crs"]))
        return found

    try:
        documents = _documents(data.decode(json.detect_encoding(data)), note_crs)
        features = [feature for each in documents for feature in _features(each)]
    except (json.JSONDecodeError, RecursionError) as error:
        raise GeotweetsError(f"it is damaged, or in an unknown format: {error}.", FORMATS) from None
    except (AttributeError, KeyError, OverflowError, TypeError):
        raise GeotweetsError("it is damaged, or JSON but no GeoJSON.", FORMATS) from None
    if len(systems) > 1:
        raise GeotweetsError(f"it has more than one crs: {', '.join(sorted(systems))}.")
    return features, next(iter(systems), None)


def _documents(text: str, hook: Any) -> Iterator[Any]:
    decoder, at = json.JSONDecoder(object_hook=hook, strict=False), 0
    text = text.replace("\x1e", " ")  # RFC 8142 starts each line with that sign.
    if not text.strip():
        raise GeotweetsError("it is empty, or damaged.", FORMATS)
    while start := _TEXT.search(text, at):
        document, at = decoder.raw_decode(text, start.start())
        yield document


def _features(found: Object) -> Iterator[Object]:
    """The members tell what an object is, since `type` is often missing or misspelled."""
    if "features" in found:
        for feature in found["features"]:
            yield from _features(feature)
    else:
        is_feature = found.keys() & {"geometry", "properties"} and not found.keys() & _SHAPE_MEMBERS
        feature = found if is_feature else {"geometry": found}
        yield {
            "id": feature.get("id"),
            "properties": dict((feature.get("properties") or {}).items()),
            "geometry": _shape(feature.get("geometry")),
        }


def _shape(geometry: Object | None) -> shapely.Geometry | None:
    if geometry is None or (kind := str(geometry.get("type")).lower()) in _WITHOUT_AREA:
        return None
    if kind == "geometrycollection":
        return shapely.GeometryCollection([_shape(each) for each in geometry["geometries"]])
    if kind not in ("polygon", "multipolygon"):
        cause = f"a geometry has the type {json.dumps(geometry.get('type'))}"
        raise GeotweetsError(f"it is damaged, or no GeoJSON: {cause}.", FORMATS)
    polygons = [geometry["coordinates"]] if kind == "polygon" else geometry["coordinates"]
    if not _are_positions(polygons, depth=3):
        raise GeotweetsError(f"it is damaged: a {kind} has malformed coordinates.")
    # A ring of fewer than three positions encloses nothing.
    outlines = ([[xy[:2] for xy in ring] for ring in rings if len(ring) > 2] for rings in polygons)
    with np.errstate(invalid="ignore"):  # NaN is refused later.
        return shapely.MultiPolygon([(rings[0], rings[1:]) for rings in outlines if rings])


def _are_positions(given: object, depth: int) -> bool:
    if not isinstance(given, list):
        return False
    if depth:
        return all(_are_positions(each, depth - 1) for each in given)
    return len(given) >= 2 and all(type(number) in (int, float) for number in given[:2])


def _crs_name(crs: Any) -> str:
    try:
        return pyproj.CRS(crs["properties"].get("name") or crs["properties"]["code"]).to_string()
    except (AttributeError, KeyError, TypeError, pyproj.exceptions.CRSError):
        raise GeotweetsError(
            f"its crs is unknown: {json.dumps(crs)}.", "Save it in WGS 84, or as a GeoPackage."
        ) from None
