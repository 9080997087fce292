"""The formats that the server spells itself: CSV, a list of ids, and GeoJSON."""

import json
from itertools import chain
from pathlib import Path

from ..packing import pack
from .columns import as_sql, is_id
from .selection import Selection

_FEATURE = """
    json_build_object(
        'type', 'Feature',
        'id', message_id::text,
        'geometry', CASE WHEN abs(longitude) < 'Infinity' AND abs(latitude) < 'Infinity' THEN
            json_build_object('type', 'Point', 'coordinates', ARRAY[longitude, latitude])
        END,
        'properties', json_build_object({properties})
    )
"""
# JSON escapes every control character, so COPY finds nothing to quote and passes it unchanged.
_VERBATIM = b"\x01\x02"


def write_csv(selection: Selection, path: Path) -> None:
    with path.open("wb") as file, selection.csv(selection.columns.names()) as chunks:
        file.writelines(chain([_header(selection)], chunks))


def write_csv_gz(selection: Selection, path: Path) -> None:
    with path.open("wb") as file, selection.csv(selection.columns.names()) as chunks:
        pack(file, chain([_header(selection)], chunks))


def write_lines(selection: Selection, path: Path) -> None:
    with path.open("wb") as file, selection.csv(selection.columns.names()) as chunks:
        file.writelines(chunks)


def write_geojson(selection: Selection, path: Path) -> None:
    properties = ", ".join(
        f"'{name}', {as_sql(name)}{'::text' if is_id(name) else ''}"
        for name in selection.columns.names("created_at")
        if name != "geometry"
    )
    feature = _FEATURE.format(properties=properties)
    if selection.columns.regions:
        feature = f"left({feature}::text, -2)"  # The region's name comes before the closing braces.

    def ending(region: str | None) -> bytes:
        name = json.dumps(region, ensure_ascii=False)
        return f'{", " if properties else ""}"region" : {name}}}}}\n'.encode()

    with path.open("wb") as file, selection.rows(feature, _VERBATIM, ending) as chunks:
        file.write(b'{"type": "FeatureCollection", "features": [')
        separator = b"\n"
        for chunk in chunks:
            file.write(separator + chunk.removesuffix(b"\n").replace(b"\n", b",\n"))
            separator = b",\n"
        file.write(b"\n]}\n")


def _header(selection: Selection) -> bytes:
    return ",".join(selection.columns.types(selection.columns.names())).encode() + b"\n"
