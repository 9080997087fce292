"""Id order, --ids and --within, on the command line and in Python."""

import gzip
import json
import random
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime
from hashlib import sha256
from pathlib import Path

import pandas as pd
import pytest
import shapely

import geotweets
from geotweets.errors import GeotweetsError
from geotweets.extract import selection
from geotweets.id_lists import TWEETS, read_list
from support.archive import run
from support.deliveries import deliver, hour, tweet
from support.tweets import id_at, insert_tweets, milliseconds, tweet_at

POSITIONS = {
    "ring": (1, 1),
    "hole": (5, 5),
    "edge": (10, 3),
    "outside": (11, 3),
    "fiji": (179, -17),
    "samoa": (-179, -17),
    "greenwich": (0, -17),
    "nowhere": (None, None),
}


def square(west, south, east, north):
    return [[west, south], [east, south], [east, north], [west, north], [west, south]]


REGIONS = {
    "type": "MultiPolygon",
    "coordinates": [
        [square(0, 0, 10, 10), square(4, 4, 6, 6)],
        [square(178, -18, 180, -16)],
        [square(-180, -18, -178, -16)],
    ],
}


@pytest.fixture(scope="module")
def spread(open_archive):
    """Tweets of four months, stored in no order, and some with an id of another year."""
    rng = random.Random(4)
    days = ["2020-08-31 23:59:50", "2020-09-01", "2020-09-20", "2020-10-05", "2021-02-01"]
    tweets = [
        tweet_at(day, serial, place=place, longitude=x, latitude=y)
        for day in days
        for serial, (place, (x, y)) in enumerate(POSITIONS.items())
    ]
    for stray in (7, id_at("2020-09-10"), id_at("2022-01-01")):
        tweets.append(tweet_at("2020-09-20", place="stray") | {"message_id": stray})
    rng.shuffle(tweets)
    with open_archive() as archive:
        insert_tweets(archive, tweets)
        yield archive, sorted(tweets, key=lambda tweet: tweet["message_id"])


@pytest.fixture(autouse=True)
def _few_ids_a_statement(monkeypatch):
    monkeypatch.setattr(selection, "IDS_A_STATEMENT", 3)


def ids_in(name):
    return [int(line) for line in Path(name).read_text().splitlines()]


def test_tweets_come_in_id_order(spread, extract):
    archive, tweets = spread
    extract(archive, "--ids-only", "all.txt")
    assert ids_in("all.txt") == [t["message_id"] for t in tweets]
    extract(archive, "--ids-only", "--from", "2020-09-20", "--to", "2020-10-05", "some.txt")
    start, end = milliseconds("2020-09-20"), milliseconds("2020-10-06")
    assert ids_in("some.txt") == [t["message_id"] for t in tweets if start <= t["tweet_date"] < end]


def test_a_large_month_is_read_in_slices_that_leave_nothing_out(archive, extract, monkeypatch):
    monkeypatch.setattr(selection, "PAGES_A_STATEMENT", 1)
    insert_tweets(archive, [tweet_at("2020-09-01"), tweet_at("2020-10-01")])
    archive.call("""
        INSERT INTO final_db (message_id, tweet_date)
        SELECT first_id_at(t), as_epoch(t)
        FROM generate_series(timestamp '2020-09-01 01:00', '2020-09-30 23:00', '1 hour') AS t;
        ANALYZE final_db
    """)
    assert archive.value("SELECT count(*) FROM _id_ranges(NULL, NULL, 1)") > 5
    extract(archive, "--ids-only", "a.txt")
    assert ids_in("a.txt") == archive.value(
        "SELECT array_agg(message_id ORDER BY message_id) FROM final_db"
    )


@pytest.mark.slow
@pytest.mark.parametrize("name", ["ids.txt", "ids.csv", "ids.csv.gz", "ids.parquet", "ids"])
def test_ids_is_the_reverse_of_ids_only(spread, extract, name):
    archive, _ = spread
    extract(archive, "--bbox", "0,0,6,6", "whole.csv")
    extract(archive, "--bbox", "0,0,6,6", "--ids-only", name)
    assert "Of 10 ids, 0 not found" in extract(archive, "--ids", "whole.csv", "same.csv")
    assert "Of 10 ids, 0 not found" in extract(archive, "--ids", name, "again.csv")
    assert Path("again.csv").read_bytes() == Path("whole.csv").read_bytes()


def test_ids_as_a_spreadsheet_saves_them_and_those_not_found(spread, extract):
    archive, tweets = spread
    last = tweets[-1]["message_id"]
    Path("ids.csv").write_text(f'\ufeffTweet ID\r\n"{last}"\r\n 7\r\n\r\n8\r\n7\r\n{2**63 - 1}')
    summary = json.loads(extract(archive, "--ids", "ids.csv", "--ids-only", "--json", "a.txt"))
    assert (summary["tweets"], summary["ids_not_found"]) == (2, 2)
    assert ids_in("a.txt") == [7, last]
    Path("none.txt").touch()
    assert "none.txt holds no ids" in extract(archive, "--ids", "none.txt", "b.csv", exit_code=3)


@pytest.mark.parametrize(
    "content",
    [
        "7\r\n8\r\n".encode("utf-16"),
        b',message_id,tweet_text\n0,7,"a\n9"\n1,8,b\n',
        b'"","x"\n"1","7"\n"2","8"\n',
        "Tweet ID;Größe\r\n7;1,5\r\n8;9\r\n".encode("cp1252"),
        b"user_id\tstatus_id\n9\t7\n9\t8\n",
        b"https://twitter.com/a/status/7?s=20\n8",
    ],
)
def test_ids_as_other_programs_save_them(tmp_path, content):
    (tmp_path / "ids.csv").write_bytes(content)
    assert read_list(tmp_path / "ids.csv", TWEETS).ids.tolist() == [7, 8]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"7\n1.30421E+18\n", "line 2: '1.30421E+18' is no tweet id.\nHint: Floats"),
        (b"user_id\n7\n", "Give one id a line"),
        (b"9223372036854775808\n", "no tweet id"),
        (b"1304208123456780000 1304208123456790000 1304208123456810000", "all end in 000"),
        (gzip.compress(b"7", mtime=0)[:-1], "cut short"),
    ],
)
def test_a_bad_list_of_ids_is_refused(spread, extract, content, message):
    Path("ids.txt").write_bytes(content)
    assert message in extract(spread[0], "--ids", "ids.txt", "a.csv", exit_code=3)


def test_within_knows_holes_parts_and_the_180th_meridian(spread, extract):
    archive, tweets = spread
    Path("a.geojson").write_text(json.dumps(REGIONS))
    inside = [t["message_id"] for t in tweets if t["place"] in ("ring", "edge", "fiji", "samoa")]
    extract(archive, "--within", "a.geojson", "--ids-only", "a.txt")
    assert ids_in("a.txt") == inside
    extract(archive, "--within", "a.geojson", "--from", "2020-09-01", "months")
    assert sorted(pd.read_parquet("months")["message_id"]) == inside[4:]
    extract(archive, "--within", "a.geojson", "--ids", "a.txt", "--bbox", "170,-20,0,0", "a.xlsx")
    assert set(pd.read_excel("a.xlsx")["place"]) == {"fiji", "samoa"}


def test_places_and_lists_that_are_given_twice_add_up(spread, extract):
    archive, tweets = spread

    def places(*options):
        extract(archive, *options, "--overwrite", "a.csv")
        return set(pd.read_csv("a.csv")["place"])

    for name, box in {"a.geojson": (0, 0, 2, 2), "b.geojson": (178, -18, 180, -16)}.items():
        Path(name).write_text(json.dumps({"type": "Polygon", "coordinates": [square(*box)]}))
    assert places("--within", "a.geojson", "--within", "b.geojson") == {"ring", "fiji"}
    assert places("--bbox", "0,0,2,2", "--bbox", "178,-18,-178,-16") == {"ring", "fiji", "samoa"}
    Path("a.txt").write_text("7")
    Path("b.txt").write_text(str(tweets[1]["message_id"]))
    assert places("--ids", "a.txt", "--ids", "b.txt") == {"stray", "ring"}
    for filters in (
        {"within": ["a.geojson", shapely.box(4, 4, 6, 6)]},
        {"bbox": [(0, 0, 2, 2), (4, 4, 6, 6)]},
    ):
        assert set(geotweets.read(archive.dsn, **filters)["place"].to_pylist()) == {"ring", "hole"}


def test_users_from_a_file(archive, extract):
    insert_tweets(archive, [tweet_at("2020-09-11", n, user_id=str(9000 * n)) for n in range(4)])
    Path("users.csv").write_text("user_id\n" + "\n".join(map(str, range(1, 9001))))
    extract(archive, "--users-from", "users.csv", "--user", "27000", "a.csv")
    assert pd.read_csv("a.csv")["user_id"].tolist() == [9000, 27000]
    assert geotweets.read(archive.dsn, user_ids=Path("users.csv"))["user_id"].to_pylist() == [
        "9000"
    ]


def test_a_sample_depends_only_on_the_ids_and_the_seed(spread, extract):
    archive, tweets = spread

    def drawn(percent, seed):
        return [
            each
            for each in (tweet["message_id"] for tweet in tweets)
            if sha256(seed.to_bytes(8) + each.to_bytes(8)).digest()[0] < percent / 100 * 256
        ]

    extract(archive, "--sample", "25", "--ids-only", "a.txt")
    assert ids_in("a.txt") == drawn(25, 0) != drawn(25, 1)
    for percent in (25, 50, 100):
        found = geotweets.read(archive.dsn, sample=percent, seed=1)["message_id"].to_pylist()
        assert found == drawn(percent, 1)


def test_read_gives_what_parquet_holds(spread, extract):
    archive, tweets = spread
    extract(archive, "a.parquet")
    table = geotweets.read(archive.dsn)
    assert table.to_pandas().equals(pd.read_parquet("a.parquet").drop(columns="geometry"))
    batches = list(geotweets.read_batches(archive.dsn))
    assert len(batches) > 1
    assert [row for batch in batches for row in batch.to_pylist()] == table.to_pylist()

    found = geotweets.read(
        archive.dsn, ids=["7", 8], first_day="2020-09-20", last_day=date(2020, 9, 20)
    )
    assert found["created_at"].to_pylist() == [datetime(2020, 9, 20, tzinfo=UTC)]
    assert len(geotweets.read(archive.dsn, ids=table["message_id"])) == len(tweets)
    assert geotweets.read(archive.dsn, words="rain") == table.schema.empty_table()


@pytest.mark.parametrize(
    ("filters", "message"),
    [
        ({"ids": [1.3e18]}, "no tweet id"),
        ({"user_ids": [1.3e18]}, "floats"),
        ({"first_day": "11/09/2020"}, "is no day"),
        ({"last_day": datetime(2020, 9, 11)}, "would leave out that day"),
        ({"tz": "Chicago"}, "no time zone"),
        ({"sample": 0}, "over 0"),
        ({"seed": 1}, "goes with a sample"),
        ({"columns": "text"}, "no column 'text'"),
        ({"bbox": (24, -125, 50, -66)}, "The order is"),
    ],
)
def test_read_refuses(spread, filters, message):
    with pytest.raises(GeotweetsError, match=message):
        geotweets.read(spread[0].dsn, **filters)


def test_read_takes_a_list_as_the_command_does(archive):
    insert_tweets(archive, [tweet_at("2020-09-11", n, user_id=str(n)) for n in range(3)])
    for users in ("1, 2", ["1\n", 2]):
        assert geotweets.read(archive.dsn, user_ids=users)["user_id"].to_pylist() == ["1", "2"]


def test_python_tells_of_features_without_a_polygon(spread, tmp_path):
    path = tmp_path / "a.geojson"
    point = {"type": "Feature", "geometry": {"type": "Point", "coordinates": [1, 1]}}
    features = [point | {"geometry": REGIONS}, point]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    with pytest.warns(UserWarning, match="no polygon"):
        geotweets.read(spread[0].dsn, within=path)
    with pytest.warns(UserWarning, match="no polygon"):
        geotweets.count(spread[0].dsn, by="month", regions=path)


def test_geojson_has_no_point_for_an_imported_nan(archive, extract):
    insert_tweets(archive, [tweet_at("2020-09-11", latitude=1, longitude=float("nan"))])
    extract(archive, "a.geojson")
    assert json.loads(Path("a.geojson").read_text())["features"][0]["geometry"] is None


def test_readers_in_several_threads(spread):
    archive, tweets = spread
    with ThreadPoolExecutor(4) as pool:
        sizes = set(pool.map(lambda _: len(geotweets.read(archive.dsn)), range(12)))
    assert sizes == {len(tweets)}


def test_a_reader_that_is_left_half_way_lets_python_end(spread):
    script = """
import sys, geotweets, geotweets.extract.copy_out
geotweets.extract.copy_out.CHUNK_BYTES = 100
batches = geotweets.read_batches(sys.argv[1])
print(len(next(batches)))
"""
    done = run([sys.executable, "-c", script, spread[0].dsn], timeout=60)
    assert (int(done.stdout) > 0, done.stderr) == (True, "")


def test_a_month_that_was_dropped_is_named(archive, extract):
    deliver(archive, "sbg", hour(0), [tweet(1)])
    archive.call("CALL run_range()")
    archive.call("DROP TABLE final_db_2020_09")
    assert "2020-09" in extract(archive, "a.csv", exit_code=1)
    extract(archive, "--from", "2020-10-01", "b.csv")
    with pytest.warns(UserWarning, match="2020-09"):
        geotweets.read(archive.dsn)
