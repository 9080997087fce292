"""geotweets count, and geotweets.count."""

import json
import random
import subprocess
import sys
from collections import defaultdict
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import pandas as pd
import pytest

import geotweets
from geotweets.errors import GeotweetsError
from geotweets.extract.counts import Counts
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
    table = geotweets.count(archive.dsn, **arguments).drop(["gap_hours", "gap"])
    return [tuple(row.values()) for row in table.to_pylist()]


def test_each_period_has_a_row(autumn):
    months = [(date(2020, month, 1), n) for month, n in {8: 2, 9: 2, 10: 0, 11: 1}.items()]
    assert counts(autumn, by="month") == months
    assert counts(autumn, by="year") == [(date(2020, 1, 1), 5)]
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
        "day,region,tweets,gap_hours,gap",
        '2020-08-31,"West, far",1,0,',
        "2020-08-31,Middle,1,0,",
        "2020-08-31,Empty,0,0,",
        '2020-09-01,"West, far",0,0,',
        "2020-09-01,Middle,0,0,",
        "2020-09-01,Empty,0,0,",
    ]


def test_a_table_json_and_ids_not_found(autumn, as_reader):
    assert as_reader(autumn, "count", "--by", "month").split()[:8] == [
        *("month", "tweets", "gap", "hours", "gap", "2020-08-01", "2", "0")
    ]
    assert json.loads(as_reader(autumn, "count", "--from", "2020-11-01", "--json")) == [
        {"day": "2020-11-01", "tweets": 1, "gap_hours": 0, "gap": None}
    ]
    Path("ids.txt").write_text("5\n6\n")
    assert "Of 2 ids, 1 not found" in as_reader(autumn, "count", "--ids", "ids.txt")


def test_share_adds_all_tweets_of_the_period_and_place(autumn, regions):
    august = date(2020, 8, 1)
    assert counts(autumn, by="year", words="rain", share=True) == [(date(2020, 1, 1), 2, 5)]
    options = {"by": "month", "ids": [tweet_at("2020-08-31")["message_id"]], "share": True}
    assert counts(autumn, **options, bbox=(3, 0, 9, 9)) == [(august, 1, 1)]
    assert counts(autumn, **options, regions=regions) == [
        *[(august, "West, far", 1, 2), (august, "Middle", 1, 1), (august, "Empty", 0, 0)]
    ]
    assert counts(autumn, words="snow", share=True, distinct_users=True) == []


def test_many_vague_positions_are_named(archive, regions, as_reader):
    """The regions have a radius of 420 km, 420 km and 190 km."""
    errors = {1: [None, *[400_000] * 10, 500_000], 7: [10, 500_000], 20.5: [200_000]}
    positions = [(x, error) for x, each in errors.items() for error in each]
    insert_tweets(
        archive,
        [
            tweet_at("2020-09-11", n, longitude=x, latitude=1, spatialerror=error)
            for n, (x, error) in enumerate(positions)
        ],
    )
    said = as_reader(archive, "count", "--regions", regions)
    assert "too vague for their region: Middle (1 of 2), Empty (1 of 1)." in said
    assert "vague" not in as_reader(archive, "count", "--regions", regions, "--max-error", 100)
    with pytest.warns(UserWarning, match="too vague"):
        geotweets.count(archive.dsn, regions=regions)


@pytest.fixture(scope="module")
def changing_clocks(open_archive):
    """Tweets within a day of a new year, and of changes of the clocks in several zones."""
    rng = random.Random(2)
    days = ["2018-02-18", "2018-03-11", "2018-04-01", "2018-11-04", "2019-01-01"]
    moments = [
        datetime.fromisoformat(rng.choice(days)) + timedelta(minutes=rng.randint(-1440, 1440))
        for _ in range(400)
    ]
    tweets = [
        tweet_at(str(moment), n, user_id=rng.choice([None, *"abcdefghijklmnopqrstuvwxyz"]))
        for n, moment in enumerate(moments)
    ]
    tweets[0]["message_id"] = 5
    with open_archive() as archive:
        insert_tweets(archive, tweets)
        yield archive, tweets


@pytest.mark.parametrize("zone", ["America/Chicago", "America/Sao_Paulo", "Australia/Adelaide"])
@pytest.mark.parametrize("by", ["hour", "day", "week", "month", "year"])
def test_periods_and_users_in_a_zone_agree_with_pandas(changing_clocks, zone, by):
    archive, tweets = changing_clocks
    users = defaultdict(list)
    for tweet in tweets:
        local = pd.Timestamp(tweet["tweet_date"], unit="ms", tz=zone)
        if by == "hour":
            start = (local - pd.Timedelta(minutes=local.minute)).tz_convert("UTC")
        else:
            start = local.tz_localize(None).to_period(by[0].upper()).start_time.date()
        users[start].append(tweet["user_id"])
    rows = counts(archive, by=by, tz=zone, distinct_users=True)
    found = {start.astimezone(UTC) if by == "hour" else start: (n, m) for start, n, m in rows if n}
    assert found == {start: (len(all), len(set(all) - {None})) for start, all in users.items()}


def test_a_day_has_as_many_hours_as_its_clocks_give_it(changing_clocks, as_reader):
    archive, _ = changing_clocks
    for day, hours in {"2018-03-11": 23, "2018-11-04": 25}.items():
        options = {"first_day": day, "last_day": day, "tz": "America/Chicago"}
        rows = counts(archive, by="hour", **options)
        assert len(rows) == hours
        assert counts(archive, **options) == [(date.fromisoformat(day), sum(n for _, n in rows))]
    times = ["--from", "2018-11-04 00:30", "--to", "2018-11-04 02:00", "--tz", "America/Chicago"]
    lines = as_reader(archive, "count", "--by", "hour", *times).splitlines()
    assert [line.split()[1] for line in lines[1:]] == ["00:00-05:00", "01:00-05:00", "01:00-06:00"]


def test_refusals(autumn):
    with pytest.raises(GeotweetsError, match="Cannot count by"):
        counts(autumn, by="decade")
    with pytest.raises(GeotweetsError, match="would fill over"):
        counts(autumn, by="hour", first_day="0001-01-01", last_day="9999-01-01")


@pytest.mark.slow
def test_a_long_result_is_printed_in_parts_that_fit_together(
    autumn, regions, as_reader, monkeypatch
):
    def printed():
        options = ["--regions", regions, "--share", "--distinct-users", "--by", "week"]
        return [as_reader(autumn, "count", *options, *form) for form in ([], ["--json"], ["--csv"])]

    whole = printed()
    monkeypatch.setattr("geotweets.extract.counts.ROWS_A_TABLE", 4)
    assert printed() == whole
    assert len({len(line) for line in whole[0].splitlines()[1:]}) == 1
    assert len(json.loads(whole[1])) == 30
    assert as_reader(autumn, "count", "--word", "snow", "--json") == "[]\n"
    assert as_reader(autumn, "count", "--word", "snow", "--csv") == "day,tweets,gap_hours,gap\n"


def test_an_open_range_is_refused_as_soon_as_it_is_too_long(autumn, regions, monkeypatch):
    monkeypatch.setattr("geotweets.extract.counts.MAX_ROWS", 5)
    monkeypatch.setattr("geotweets.extract.counts.Counts._closed_span", lambda _: None)
    with pytest.raises(GeotweetsError, match="would fill over 5 rows"):
        counts(autumn, regions=regions)


@pytest.mark.slow
@pytest.mark.parametrize("form", [[], ["--json"]])
def test_many_rows_take_little_memory(autumn, form):
    """Held all at once, these 500,000 rows would take over 500 MB."""
    options = ["count", "--by", "hour", "--from", "1990-01-01", "--to", "2047-01-01", *form]
    code = "from geotweets.cli import main; main()"
    command = [sys.executable, "-c", code, "--dsn", autumn.dsn, *options]
    # A child starts with its parent's peak, so a small process stands between.
    peak = (
        "import resource, subprocess, sys;"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    assert int(subprocess.check_output([sys.executable, "-c", peak, *command])) < 250_000


def test_the_users_of_a_large_month_are_counted_a_few_days_at_a_time(archive, monkeypatch):
    times = [f"2020-09-{day:02} {hour:02}:00" for day in range(1, 31) for hour in range(24)]
    tweets = [tweet_at(at, user_id=str(n % 5), tweet_text="x" * 500) for n, at in enumerate(times)]
    insert_tweets(archive, tweets)
    archive.call("ANALYZE final_db")
    monkeypatch.setattr("geotweets.extract.selection.PAGES_A_STATEMENT", 5)
    tallies, held = Counts._tallies, []

    def note_periods(*arguments):
        found = list(tallies(*arguments))
        held.append(len({start for start, _ in found}))
        return found

    monkeypatch.setattr(Counts, "_tallies", note_periods)
    days = [(date(2020, 9, day), 24, 5) for day in range(1, 31)]
    assert counts(archive, by="day", distinct_users=True) == days
    assert max(held) <= 5
