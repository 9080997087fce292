"""Polygons as people save them, and the positions that lie in them."""

import json
from zipfile import ZipFile

import geopandas
import numpy as np
import pytest
import shapely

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


def traced(outline):
    """As a world map has it: in short edges, with every longitude within ±180."""
    points = shapely.get_coordinates(shapely.LineString(outline).segmentize(3))
    return [[x if abs(x) <= 180 else (x + 180) % 360 - 180, y] for x, y in points.tolist()]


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
        polygon(traced(ring(170, -20, 190, -10))),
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
    regions = read(polygon(traced(ring(170, -20, 190, -10)), ring(-182, -16, -178, -14)))
    assert inside(regions, (179, -15), (-179, -15), (-175, -15)) == [False, False, True]


@pytest.mark.parametrize(
    "shell",
    [
        ring(-180, -90, 180, -60),
        ring(-180, -90, 30, -60),
        [[0, -60], [120, -60], [-120, -60], [0, -60]],
        traced([[-180, -60], [0, -70], [180, -60]]),
        traced([[20, -60], [200, -70], [380, -60]]),
    ],
)
def test_round_the_world(read, shell):
    assert inside(read(polygon(shell)), (10, -80), (-179, -80), (10, 0)) == [True, True, False]


@pytest.mark.parametrize("rim", [-90, -89.999, -89.9])
def test_a_polar_coast_is_no_hole(read, rim):
    pole, coast = traced([[-180, rim], [180, rim]]), traced([[180, -78], [0, -66], [-180, -78]])
    regions = read(polygon(pole, coast))
    assert inside(regions, (166, -79), (0, -88), (0, -65)) == [True, True, False]


@pytest.mark.parametrize(
    "shell",
    [
        ring(-130, -50, 150, 30),
        ring(-130, 1, 150, 3),
        ring(-130, -50, 60, 30),
        [[-130, 0], [150, 0], [0, 80], [-130, 0]],
        [[-179, -60], [0, -60], [160, -60], [160, 60], [0, 60], [-179, 60], [-179, -60]],
    ],
)
def test_a_long_edge_is_straight(read, shell):
    assert inside(read(polygon(shell)), (0, 2), (170, 2), (180, 2)) == [True, False, False]


@pytest.mark.parametrize(
    "shell", [ring(-180, 60, 180, 70), [[-180, 60], *traced([[180, 60], [180, 70], [-180, 70]])]]
)
def test_a_band_round_the_world_is_no_cap(read, shell):
    assert inside(read(polygon(shell)), (0, 65), (0, 80), (0, 50)) == [True, False, False]


@pytest.mark.parametrize(
    "shell",
    [
        ring(170, -20, -170, -10),
        ring(-179, -85, 179, 85),
        ring(-179.9, 0, 179.9, 5),
        [[177, -60], [179, 70], [-177, 70], [-179, -60]],
        [[-130, 0], [150, 10], [150, 0], [-130, 10]],
    ],
)
def test_an_edge_that_could_run_either_way_is_refused_with_both_remedies(read, shell):
    with pytest.raises(GeotweetsError, match="could run either way") as raised:
        read(polygon(shell))
    assert "in the middle" in raised.value.hint
    assert "split the polygon" in raised.value.hint


def frame(crs=4326):
    shapes = [shapely.box(-100, 30, -90, 40).segmentize(0.1), shapely.box(-89, 30, -80, 40)]
    return geopandas.GeoDataFrame({"name": ["Doña", "East"]}, geometry=shapes, crs=4326).to_crs(crs)


def zipped(folder):
    with ZipFile(path := folder.with_suffix(".zip"), "w") as archive:
        archive.writestr("__MACOSX/maps/._a.shp", "junk")
        for file in folder.iterdir():
            archive.write(file, f"maps/{file.name}")
    return path


@pytest.mark.parametrize("crs", [4326, 4269, 3857, 5070, 2277])
@pytest.mark.parametrize("form", ["shp", "zip", "gpkg", "geojson", "frame"])
def test_any_form_in_any_projection(tmp_path, crs, form):
    source = frame(crs)
    if form != "frame":
        (tmp_path / "my maps").mkdir()
        source.to_file(source := tmp_path / f"my maps/a.{form.replace('zip', 'shp')}")
    regions = read_regions(zipped(source.parent) if form == "zip" else source)
    assert regions.names == ["Doña", "East"]
    found = regions.locate([-99.999, -100.001, -85], [35, 35, 35])
    assert np.array_equal(found, [[0, 2], [0, 1]])


def test_a_projection_across_the_meridian_or_round_a_pole():
    def projected(crs, *box):
        return read_regions(geopandas.GeoSeries([shapely.box(*box)], crs=crs))

    pacific = projected(3832, 2e6, -2e6, 5e6, -1e6)
    assert inside(pacific, (175, -15), (-170, -15), (0, -15)) == [True, True, False]
    # The edge of the square is 18 degrees from the pole, and its corner 26.
    polar = projected(3031, -2e6, -2e6, 2e6, 2e6)
    assert inside(polar, (180, -89), (45, -66), (0, -66)) == [True, True, False]
    world = projected(3857, -20037508.35, -1e6, 20037508.35, 1e6)
    assert inside(world, (0, 0), (179, 0), (0, 20)) == [True, True, False]


def test_shapes_and_frames():
    for source in (
        shapely.box(0, 0, 10, 10),
        SQUARE,
        geopandas.GeoSeries([shapely.box(0, 0, 2, 2)]),
    ):
        assert inside(read_regions(source), (1, 1), (11, 1)) == [True, False]
    assert read_regions(frame().set_index("name")).names == ["Doña", "East"]
    with pytest.raises(GeotweetsError, match="another projection"):
        read_regions(frame(3857).set_crs(None, allow_override=True))
    with pytest.raises(GeotweetsError, match="holds no boundaries"):
        read_regions(7)


@pytest.mark.parametrize("form", ["gpkg", "zip"])
def test_one_of_several_layers_must_be_chosen(tmp_path, form):
    (tmp_path / "maps").mkdir()
    layers = {"states": frame(), "east": frame()[1:], "towns": frame(3857).centroid}
    for name, layer in layers.items():
        path = tmp_path / "maps" / ("a.gpkg" if form == "gpkg" else f"{name}.shp")
        layer.to_file(path, layer=name)
    path = path if form == "gpkg" else zipped(path.parent)
    with pytest.raises(GeotweetsError, match=r"layers are (states, east|east, states)\.$"):
        read_regions(path)
    assert read_regions(f"{path}:east").names == ["East"]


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
        (
            [
                {"NAME": "Kent", "AFFGEOID": f"05US{n}", "GEOID": f"0{n}", "ALAND": n, "NS": f"{n}"}
                for n in (1001, 1003)
            ],
            ["01001", "01003"],
        ),
        ([{"name": "Kent", "people": n, "fips": n + 7} for n in (1, 2)], ["8", "9"]),
        ([{"name": "Kent", "people": n} for n in (5, 6)], ["Kent (1)", "Kent (2)"]),
        ([{"name": "Kent"}, {}], ["Kent", "2"]),
        ([{}, {}], ["1", "2"]),
    ],
)
def test_names(read, properties, names):
    assert read(collection(*(feature(SQUARE, **each) for each in properties))).names == names


@pytest.mark.parametrize(
    ("ids", "names"),
    [
        (["01129", "05143"], ["01129", "05143"]),
        ([1129, 5143], ["1129", "5143"]),
        ([7, 7], ["Washington (1)", "Washington (2)"]),
    ],
)
def test_ids_tell_features_of_one_name_apart(read, ids, names):
    counties = [feature(SQUARE, NAME="Washington") | {"id": each} for each in ids]
    assert read(collection(*counties)).names == names


def test_a_chosen_property_joins_features(read):
    states = [feature(polygon(ring(n, 0, n + 1, 1)), state=s) for n, s in enumerate("AAB")]
    regions = read(collection(*states, feature(None)), name_property="state")
    assert regions.names == ["A", "B"]
    assert regions.notes[0].endswith("no polygon: 1.")
    assert regions.locate([0.5, 1, 2.5], [0.5] * 3)[1].tolist() == [0, 0, 1]
    with pytest.raises(GeotweetsError, match="lack the property county"):
        read(collection(*states), name_property="county")


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        (polygon(ring(-8e6, 5e6, -7e6, 6e6)), "another projection"),
        (polygon(ring(34, -119, 35, -118)), "latitude of 119"),
        ({"type": "LineString", "coordinates": ring(0, 0, 1, 1)}, "no polygon"),
        (collection(), "no polygon"),
        (polygon([[0, 0], [1, float("nan")], [1, 1], [0, 0]]), "not a number"),
        (polygon([[0, 0], [1, None], [1, 1]]), "damaged"),
        (json.dumps(SQUARE)[:-9], "damaged"),
        ("", "damaged"),
        (collection(feature(SQUARE), feature(polygon([[0, 0], [1], [1, 1]]))), "malformed"),
        (parts(ring(0, 0, 1, 1), ring("2", 2, 3, 3)), "malformed"),
        (parts(ring(0, 0, 1, 1), [2, 2]), "malformed"),
        (polygon(ring(0, 0, 9, 9), [[1, 1], [2], [2, 2]]), "malformed"),
        (collection(feature(SQUARE), crs="EPSG:999999"), "crs is unknown"),
        (SQUARE | {"crs": "EPSG:3857"}, "crs is unknown"),
    ],
)
def test_a_refusal_names_the_cause(read, document, cause):
    with pytest.raises(GeotweetsError, match=cause):
        read(document)
