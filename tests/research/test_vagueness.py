"""Wherever a box or boundaries are used, the result says if many positions are too vague."""

import csv
import json
from pathlib import Path

import pytest

import geotweets
from support.tweets import insert_tweets, tweet_at

TEXT = 'one,"two"\n1,2,3\n'
COUNTY = [[0, 0], [1, 0], [1, 1], [0, 1], [0, 0]]  # with a radius of 63 km


@pytest.fixture(scope="module")
def county(open_archive):
    """Three of the county's five tweets are the centre of its state."""
    positions = [(0.5, error) for error in (None, 60_000, 66_000, 300_000, 300_000)]
    positions += [(179.5, 100_000), (-179.5, 10), (None, None)]
    with open_archive() as archive:
        insert_tweets(
            archive,
            [
                tweet_at(
                    "2020-09-11",
                    n,
                    longitude=x,
                    latitude=x and 0.5,
                    spatialerror=e,
                    tweet_text=TEXT,
                )
                for n, (x, e) in enumerate(positions)
            ],
        )
        yield archive


@pytest.fixture
def outline(as_reader):
    geometry = {"type": "Polygon", "coordinates": [COUNTY]}
    feature = {"type": "Feature", "properties": {"name": "Rice"}, "geometry": geometry}
    Path("county.geojson").write_text(json.dumps(feature))


@pytest.mark.parametrize(
    "command", ["count --share", "count --distinct-users", "extract a.geojson"]
)
@pytest.mark.parametrize(
    ("option", "note"),
    [
        ("--bbox 0,0,1,1", "the box: 3 of 5."),
        ("--bbox 179,0,-179,1", "the box: 1 of 2."),
        ("--bbox 0,0,1,1 --bbox 0,0,2,2", "the box: 2 of 5."),
        ("--within county.geojson", "the boundaries: 3 of 5."),
        ("--regions county.geojson", "their region: Rice (3 of 5)."),
    ],
)
def test_each_kind_of_area(county, outline, as_reader, command, option, note):
    assert f"too vague for {note}" in as_reader(county, *command.split(), *option.split())


def test_precise_positions_get_no_note(county, outline, as_reader):
    assert "vague" not in as_reader(county, "count", "--bbox", "-9,-9,9,9")
    for option in ("--within", "--regions"):
        assert "vague" not in as_reader(
            county, "count", option, "county.geojson", "--max-error", 6e4
        )


def test_the_rows_are_as_they_were_asked_for(county, outline, extract):
    options = ["--columns", "tweet_text,spatialerror", "--regions", "county.geojson"]
    assert "the box: 3 of 5" in extract(county, "a.csv", "--bbox", "0,0,1,1", *options)
    with Path("a.csv").open(newline="") as file:
        assert list(csv.reader(file))[1:] == [
            [TEXT, error, "Rice"] for error in ("", "60000", "66000", "300000", "300000")
        ]
    with pytest.warns(UserWarning, match="the boundaries: 3 of 5"):
        table = geotweets.read(county.dsn, within="county.geojson", columns="place")
    assert table.to_pydict() == {"place": [None] * 5}
