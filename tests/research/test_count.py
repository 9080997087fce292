"""geotweets count, and geotweets.count."""

import json
from datetime import UTC, date, datetime
from pathlib import Path

import pytest

import geotweets
from geotweets.errors import GeotweetsError
from support.tweets import insert_tweets, tweet_at


def feature(name, west, east):
    ring = [[west, 0], [east, 0], [east, 9], [west, 9], [west, 0]]
    geometry = {"type": "Polygon", "coordinates": [ring]}
    return {"type": "Feature", "properties": {"name": name}, "geometry": geometry}


@pytest.fixture(scope="module")
def autumn(open_archive):
    tweets = [
        tweet_at("2020-08-30 23:59:59.999", longitude=1, latitude=1, tweet_text="rain"),
        tweet_at("2020-08-31", longitude=4, latitude=1, tweet_text="Rain"),
        tweet_at("2020-09-02 01:30", longitude=50, latitude=1),
        tweet_at("2020-09-02 03:00") | {"message_id": 5},
        tweet_at("2020-11-01", longitude=1, latitude=1),
    ]
    with open_archive() as archive:
        insert_tweets(archive, tweets)
        yield archive


@pytest.fixture
def regions(tmp_path):
    features = [feature("West, far", 0, 5), feature("Middle", 3, 8), feature("Empty", 20, 21)]
    path = tmp_path / "regions.geojson"
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    return path


def counts(archive, **arguments):
    return [tuple(row.values()) for row in geotweets.count(archive.dsn, **arguments).to_pylist()]


def test_each_period_has_a_row(autumn):
    months = [(date(2020, month, 1), n) for month, n in {8: 2, 9: 2, 10: 0, 11: 1}.items()]
    assert counts(autumn, by="month") == months
    assert counts(autumn, by="month", first_day="2020-08-15", last_day="2020-11-30") == months
    weeks = [(date(2020, 8, 24), 1), (date(2020, 8, 31), 3), (date(2020, 9, 7), 0)]
    assert counts(autumn, by="week", first_day="2020-08-30", last_day="2020-09-13") == weeks
    assert counts(autumn, by="week", last_day="2020-09-07") == weeks
    assert counts(autumn, by="hour", first_day="2020-09-02", last_day="2020-09-02") == [
        (datetime(2020, 9, 2, hour, tzinfo=UTC), int(hour in (1, 3))) for hour in range(24)
    ]


def test_filters_and_nothing_found(autumn, regions):
    assert counts(autumn, words="rain") == [(date(2020, 8, 30), 1), (date(2020, 8, 31), 1)]
    assert [n for _, n in counts(autumn, by="month", within=regions)] == [2, 0, 0, 1]
    assert counts(autumn, words="snow", regions=regions) == []
    one_day = {"first_day": "2020-09-02", "last_day": "2020-09-02"}
    assert counts(autumn, words="snow", **one_day) == [(date(2020, 9, 2), 0)]


def test_regions_as_csv(autumn, regions, as_reader):
    days = ["--from", "2020-08-31", "--to", "2020-09-01"]
    assert as_reader(autumn, "count", "--regions", regions, *days, "--csv").splitlines() == [
        "day,region,tweets",
        '2020-08-31,"West, far",1',
        "2020-08-31,Middle,1",
        "2020-08-31,Empty,0",
        '2020-09-01,"West, far",0',
        "2020-09-01,Middle,0",
        "2020-09-01,Empty,0",
    ]


def test_a_table_json_and_ids_not_found(autumn, as_reader):
    assert as_reader(autumn, "count", "--by", "month").split()[:4] == [
        *("month", "tweets", "2020-08-01", "2")
    ]
    assert json.loads(as_reader(autumn, "count", "--from", "2020-11-01", "--json")) == [
        {"day": "2020-11-01", "tweets": 1}
    ]
    Path("ids.txt").write_text("5\n6\n")
    assert "Of 2 ids, 1 not found" in as_reader(autumn, "count", "--ids", "ids.txt")


def test_refusals(autumn):
    with pytest.raises(GeotweetsError, match="Cannot count by"):
        counts(autumn, by="year")
    with pytest.raises(GeotweetsError, match="would fill over"):
        counts(autumn, by="hour", first_day="0001-01-01", last_day="9999-01-01")
