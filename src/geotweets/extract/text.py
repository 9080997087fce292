"""The formats that the server spells itself: CSV, a list of ids, and GeoJSON."""

from itertools import chain
from pathlib import Path

from ..programs.exports import write_gzip
from .selection import Selection, is_id

_FEATURE = """
    json_build_object(
        'type', 'Feature',
        'id', message_id::text,
        'geometry', CASE WHEN abs(longitude) < 'Infinity' AND abs(latitude) < 'Infinity' THEN
            json_build_object('type', 'Point', 'coordinates', ARRAY[longitude, latitude])
        END,
        'properties', json_build_object({properties}, 'created_at', {created_at})
    )
"""
# RFC 3339, which GDAL and so QGIS take for a time.
_CREATED_AT = """to_char(epoch_time(tweet_date), 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"')"""
# JSON escapes every control character, so COPY finds nothing to quote and passes it unchanged.
_VERBATIM = r"FORMAT csv, DELIMITER E'\x01', QUOTE E'\x02'"


def write_csv(selection: Selection, path: Path) -> None:
    with path.open("wb") as file, selection.csv() as chunks:
        file.writelines(chain([_header(selection)], chunks))


def write_csv_gz(selection: Selection, path: Path) -> None:
    with selection.csv() as chunks:
        write_gzip(str(path), chain([_header(selection)], chunks))


def write_lines(selection: Selection, path: Path) -> None:
    with path.open("wb") as file, selection.csv() as chunks:
        file.writelines(chunks)


def write_geojson(selection: Selection, path: Path) -> None:
    properties = ", ".join(
        f"'{name}', \"{name}\"{'::text' if is_id(name) else ''}" for name in selection.types
    )
    feature = _FEATURE.format(properties=properties, created_at=_CREATED_AT)
    with path.open("wb") as file, selection.copy(feature, _VERBATIM) as chunks:
        file.write(b'{"type": "FeatureCollection", "features": [')
        separator = b"\n"
        for chunk in chunks:
            file.write(separator + chunk.removesuffix(b"\n").replace(b"\n", b",\n"))
            separator = b",\n"
        file.write(b"\n]}\n")


def _header(selection: Selection) -> bytes:
    return ",".join(selection.types).encode() + b"\n"
