"""Polygons as people save them, and the positions that lie in them."""

import json

import numpy as np
import pytest

from geotweets.errors import GeotweetsError
from geotweets.regions import read_regions


def ring(west, south, east, north):
    return [[west, south], [east, south], [east, north], [west, north], [west, south]]


def polygon(*rings):
    return {"type": "Polygon", "coordinates": list(rings)}


def parts(*rings):
    return {"type": "MultiPolygon", "coordinates": [[each] for each in rings]}


def feature(geometry, **properties):
    return {"type": "Feature", "geometry": geometry, "properties": properties or None}


def collection(*features, crs=None):
    named = {"crs": {"type": "name", "properties": {"name": crs}}} if crs else {}
    return {"type": "FeatureCollection", "features": list(features), **named}


@pytest.fixture
def read(tmp_path):
    def read(document, encoding="utf-8", **options):
        path = tmp_path / "regions.geojson"
        text = document if isinstance(document, str) else json.dumps(document, ensure_ascii=False)
        path.write_text(text, encoding)
        return read_regions(path, **options)

    return read


def inside(regions, *positions):
    return regions.contains(*zip(*positions, strict=True)).tolist()


SQUARE = polygon(ring(0, 0, 10, 10), ring(4, 4, 6, 6))


@pytest.mark.parametrize(
    "document",
    [
        SQUARE,
        feature(SQUARE),
        collection(feature(SQUARE), feature(None), feature({"type": "Point", "coordinates": []})),
        collection(feature(SQUARE), crs="urn:ogc:def:crs:OGC:1.3:CRS84"),
        collection(feature(SQUARE), crs="urn:ogc:def:crs:EPSG::4269"),
        {"type": "GeometryCollection", "geometries": [SQUARE]},
        polygon(*(each[::-1] for each in SQUARE["coordinates"])),
        polygon(*(each[:-1] for each in SQUARE["coordinates"])),
        polygon(*([[x, y, 120] for x, y in each] for each in SQUARE["coordinates"])),
        polygon(ring(360, 0, 370, 10), ring(364, 4, 366, 6)),
    ],
)
def test_a_square_with_a_hole(read, document):
    regions = read(document)
    assert inside(regions, (1, 1), (10, 10), (4, 5)) == [True] * 3
    assert inside(regions, (5, 5), (11, 5), (np.nan, 1), (None, None)) == [False] * 4
    assert regions.boxes() == [(0, 0, 10, 10)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_encodings(read, encoding):
    assert read(feature(SQUARE, name="São Paulo"), encoding).names == ["São Paulo"]


@pytest.mark.parametrize(
    "geometry",
    [
        parts(ring(170, -20, 180, -10), ring(-180, -20, -170, -10)),
        polygon(ring(170, -20, -170, -10)),
        polygon(ring(170, -20, 190, -10)),
        polygon(ring(-190, -20, -170, -10)),
        polygon([[170, -20], [180, -20], [-180, -20], *ring(170, -20, -170, -10)[1:]]),
    ],
)
def test_the_180th_meridian(read, geometry):
    regions = read(geometry)
    assert inside(regions, (175, -15), (-175, -15), (180, -15), (-180, -15)) == [True] * 4
    assert inside(regions, (0, -15), (169, -15), (-169, -15)) == [False] * 3
    assert sorted(regions.boxes()) == [(-180, -20, -170, -10), (170, -20, 180, -10)]


def test_a_hole_across_the_meridian(read):
    regions = read(polygon(ring(170, -20, -170, -10), ring(-178, -16, 178, -14)))
    assert inside(regions, (179, -15), (-179, -15), (-175, -15)) == [False, False, True]


@pytest.mark.parametrize(
    "shell",
    [
        ring(-180, -90, 180, -60),
        ring(-180, -90, 30, -60),
        [[0, -60], [120, -60], [-120, -60], [0, -60]],
    ],
)
def test_round_the_world(read, shell):
    assert inside(read(polygon(shell)), (10, -80), (-179, -80), (10, 0)) == [True, True, False]


def test_a_border_that_crosses_itself_keeps_both_loops(read):
    regions = read(polygon([[0, 0], [10, 10], [10, 0], [0, 10], [0, 0]]))
    assert inside(regions, (1, 5), (9, 5), (5, 1)) == [True, True, False]
    assert regions.locate([5], [5])[0].tolist() == [0]


def test_positions_and_boxes_agree_with_arithmetic(read):
    random = np.random.default_rng(1)
    corners = random.uniform((-170, -80), (150, 60), (40, 2))
    boxes = np.hstack([corners, corners + random.uniform(1, 20, (40, 2))])
    regions = read(collection(*(feature(polygon(ring(*box))) for box in boxes.tolist())))
    x, y = random.uniform((-180, -90), (180, 90), (5000, 2)).T

    def within(boxes):
        west, south, east, north = np.array(boxes).T[:, :, None]
        return ((west <= x) & (x <= east) & (south <= y) & (y <= north)).T

    assert np.array_equal(regions.locate(x, y), np.nonzero(within(boxes)))
    for at_most in (1, 3, 100):
        holders = within(regions.boxes(at_most)).sum(axis=1)
        assert len(regions.boxes(at_most)) <= at_most
        assert holders.max() == 1
        assert holders[regions.contains(x, y)].all()
    assert regions.contains([], []).tolist() == []


@pytest.mark.parametrize(
    ("properties", "names"),
    [
        ([{"code": "1", "NAME": "Kent"}, {"code": "2", "NAME": "Essex"}], ["Kent", "Essex"]),
        (
            [{"NAME_0": "UK", "NAME_1": "Kent"}, {"NAME_0": "UK", "NAME_1": "Fife"}],
            ["Kent", "Fife"],
        ),
        ([{"area": 1.5, "zip": "02138"}, {"area": 2.5, "zip": "02139"}], ["02138", "02139"]),
        ([{"name": "Kent"}, {"name": "Kent"}], ["Kent (1)", "Kent (2)"]),
        ([{"name": "Kent"}, {}], ["Kent", "2"]),
        ([{}, {}], ["1", "2"]),
    ],
)
def test_names(read, properties, names):
    assert read(collection(*(feature(SQUARE, **each) for each in properties))).names == names


def test_a_chosen_property_joins_features(read):
    states = [feature(polygon(ring(n, 0, n + 1, 1)), state=s) for n, s in enumerate("AAB")]
    regions = read(collection(*states, feature(None)), name_property="state")
    assert (regions.names, regions.skipped) == (["A", "B"], 1)
    assert regions.locate([0.5, 1, 2.5], [0.5] * 3)[1].tolist() == [0, 0, 1]
    with pytest.raises(GeotweetsError, match="lack the property county"):
        read(collection(*states), name_property="county")


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        (collection(feature(SQUARE), crs="urn:ogc:def:crs:EPSG::3857"), "projection, .*3857"),
        (polygon(ring(-8e6, 5e6, -7e6, 6e6)), "another projection"),
        (polygon(ring(34, -119, 35, -118)), "latitude of 119"),
        (polygon(ring(-130, -50, 60, 30)), "-130 to 60 could run either way"),
        (polygon(ring(-179, -85, 179, 85)), "either way"),
        (polygon(ring(-179.9, -23, 179.9, 23)), "either way"),
        ({"type": "LineString", "coordinates": ring(0, 0, 1, 1)}, "no polygon"),
        (collection(), "no polygon"),
        ({"type": "Topology", "objects": {}}, "type Topology"),
        ({"geometryType": "esriGeometryPolygon", "features": []}, "lacks 'type'"),
        (polygon([[0, 0], [1, None], [1, 1]]), "not a number"),
        ({"type": "Polygon", "coordinates": ring(0, 0, 1, 1)}, "not valid GeoJSON"),
        (json.dumps(SQUARE)[:-9], "not valid GeoJSON"),
        ("", "not valid GeoJSON"),
    ],
)
def test_a_refusal_names_the_cause(read, document, cause):
    with pytest.raises(GeotweetsError, match=cause):
        read(document)
