"""Takes the shapes and properties of boundaries from a file, a GeoDataFrame or a shape."""

import json
import warnings
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path, PurePosixPath
from typing import Any
from zipfile import BadZipFile, ZipFile

import pyproj
import shapely

from ..errors import GeotweetsError

_FORMATS = "Give a zipped Shapefile, a GeoPackage or GeoJSON."
_ZIPPED = (".shp", ".gpkg", ".geojson", ".json")


@dataclass
class Features:
    shapes: Sequence[shapely.Geometry | None]
    crs: object = None
    # A feature's own id is the property `id`, unless there is another of that name.
    properties: dict[str, list[Any]] = field(default_factory=dict)


def features_of(source: Any) -> Features:
    if isinstance(source, str | PathLike):
        return _read_file(Path(source))
    if isinstance(source, shapely.Geometry):
        return Features([source])
    if hasattr(source, "geometry") and hasattr(source, "crs"):
        return _of_frame(source)
    if isinstance(geojson := getattr(source, "__geo_interface__", source), Mapping):
        return _read_layer([_checked(json.dumps(geojson).encode())], None)
    raise GeotweetsError(
        f"a {type(source).__name__} holds no boundaries.",
        "Give a file's name, a GeoDataFrame or a shape.",
    )


def _of_frame(frame: Any) -> Features:
    """A GeoDataFrame, or a GeoSeries."""
    columns = [name for name in getattr(frame, "columns", ()) if name != frame.geometry.name]
    properties = {
        str(name): frame[name].to_numpy(object, na_value=None).tolist() for name in columns
    }
    # Unnamed numbers are only the rows' places.
    if frame.index.name or frame.index.dtype.kind != "i":
        properties.setdefault(str(frame.index.name or "id"), frame.index.tolist())
    return Features(frame.geometry.tolist(), frame.crs, properties)


def _read_file(path: Path) -> Features:
    """`FILE:LAYER` chooses one of several layers."""
    layer = None
    if not path.exists() and ":" in path.name:
        name, _, layer = path.name.rpartition(":")
        path = path.with_name(name)
    try:
        return _read_layer(_datasets(path), layer)
    except OSError as error:
        raise GeotweetsError(f"{error.strerror}.") from None
    except (BadZipFile, UnicodeError) as error:
        raise GeotweetsError(f"{error}.", _FORMATS) from None


def _datasets(path: Path) -> list[str | bytes]:
    """What GDAL is to open."""
    if path.suffix.lower() == ".zip":
        with ZipFile(path) as archive:
            members = [name for name in archive.namelist() if _is_dataset(PurePosixPath(name))]
            for name in members:
                if name.lower().endswith("json"):
                    _checked(archive.read(name))
        return [f"/vsizip/{{{path.absolute()}}}/{name}" for name in members]
    if path.suffix.lower() == ".shp" or path.is_dir():
        return [str(path.resolve(strict=True))]
    data = path.read_bytes()
    # PowerShell's > writes UTF-16.
    is_utf_16 = data.startswith((BOM_UTF16_LE, BOM_UTF16_BE))
    return [_checked(data.decode("utf-16").encode() if is_utf_16 else data)]


def _is_dataset(member: PurePosixPath) -> bool:
    """A Mac adds a hidden twin of each file."""
    return member.suffix.lower() in _ZIPPED and not member.name.startswith(".")


def _checked(data: bytes) -> bytes:
    """In GeoJSON, GDAL would skip a malformed ring, and take an unknown `crs` for WGS 84."""
    with suppress(json.JSONDecodeError):  # GDAL judges any other format.
        json.loads(data.decode("utf-8-sig", "replace"), object_hook=_check_object)
    return data


def _check_object(found: dict[str, Any]) -> dict[str, Any]:
    kind, coordinates = found.get("type"), found.get("coordinates")
    is_polygon = kind in ("Polygon", "MultiPolygon") and isinstance(coordinates, list)
    if is_polygon and not _are_positions(coordinates, depth=2 if kind == "Polygon" else 3):
        raise GeotweetsError(f"it is damaged: a {kind} has malformed coordinates.")
    if kind in ("FeatureCollection", "Feature", "GeometryCollection") or coordinates:
        _check_crs(found.get("crs"))
    return found


def _are_positions(given: object, depth: int) -> bool:
    if not isinstance(given, list):
        return False
    if depth:
        return all(_are_positions(each, depth - 1) for each in given)
    return len(given) >= 2 and all(type(number) in (int, float) for number in given[:2])


def _check_crs(crs: Any) -> None:
    try:
        if crs is not None:
            pyproj.CRS(crs["properties"].get("name") or crs["properties"]["code"])
    except (AttributeError, KeyError, TypeError, pyproj.exceptions.CRSError):
        raise GeotweetsError(
            f"its crs is unknown: {json.dumps(crs)}.", "Save it in WGS 84, or as a GeoPackage."
        ) from None


def _read_layer(datasets: list[str | bytes], wanted: str | None) -> Features:
    import pyogrio.raw  # Only now, as it is slow to import.

    try:
        with warnings.catch_warnings(record=True, action="always") as complaints:
            dataset, layer = _only_layer(list(_layers(datasets)), wanted)
            about, ids, shapes, values = pyogrio.raw.read(
                dataset, layer=layer, force_2d=True, return_fids=True, datetime_as_string=True
            )
            shapes = shapely.from_wkb(shapes, on_invalid="fix")
    except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError, ValueError):
        raise GeotweetsError("it is damaged, or in an unknown format.", _FORMATS) from None
    properties = {name: each.tolist() for name, each in zip(about["fields"], values, strict=True)}
    # GDAL numbers features that have no id, and with a warning also those that share one.
    is_numbering = ids.tolist() in (list(range(len(ids))), list(range(1, len(ids) + 1)))
    if not (is_numbering or complaints):
        properties.setdefault("id", ids.tolist())
    return Features(shapes, about["crs"], properties)


def _layers(datasets: list[str | bytes]) -> Iterator[tuple[str, str | bytes, int]]:
    """The name, dataset and number of each layer that may hold polygons."""
    import pyogrio

    for dataset in datasets:
        for number, (name, kind) in enumerate(pyogrio.list_layers(dataset)):
            if kind and not any(word in kind for word in ("Point", "LineString")):
                yield name, dataset, number


def _only_layer(
    layers: list[tuple[str, str | bytes, int]], wanted: str | None
) -> tuple[str | bytes, int]:
    if not layers:
        raise GeotweetsError("it has no polygon.", "Draw an area, or buffer points and lines.")
    fitting = [(dataset, number) for name, dataset, number in layers if wanted in (None, name)]
    if len(fitting) != 1:
        raise GeotweetsError(
            f"its layers are {', '.join(name for name, _, _ in layers)}.",
            "Choose one, as FILE:LAYER.",
        )
    return fitting[0]
