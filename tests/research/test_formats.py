"""Each format of geotweets extract, read back by another library."""

import gzip
import json
import random
from datetime import UTC, datetime
from hashlib import sha256
from pathlib import Path

import duckdb
import geopandas
import openpyxl
import pandas as pd
import pyarrow.parquet as pq
import pytest
import shapely
from openpyxl.utils.escape import unescape

import geotweets
from geotweets.draft import draft_of
from geotweets.errors import GeotweetsError
from geotweets.extract import excel, parquet
from geotweets.feeder import __version__
from support.tweets import id_at, insert_tweets, tweet_at

AWKWARD_TEXTS = [
    *[
        "",
        "NA",
        "NULL",
        "\\N",
        "\\.",
        "a\n\\.\nb",
        "a\rb",
        "a\r\nb\n",
        ' "q", ',
        "\x01\x02",
        "🌧️ 雨",
    ],
    *["=1+1", "{=A1}", "@x", "http://x.example", "<r><t>rich</t></r>", "007", None],
]


@pytest.fixture(scope="module")
def awkward(open_archive):
    rng = random.Random(3)
    tweets = [
        tweet_at(
            rng.choice(["2020-12-31 23:59:59", "2021-01-01"]),
            2 * serial + 1,
            tweet_text=text,
            user_id="1303537626995837201",
            quoted_status_id=rng.choice([2**63 - 1, None]),
            latitude=None if serial == 0 else rng.uniform(-90, 90),
            longitude=rng.uniform(-180, 180),
            data_source=rng.choice(["{2}", "{1,3}", "{}", None]),
            gps=rng.choice([True, False, None]),
        )
        for serial, text in enumerate(AWKWARD_TEXTS)
    ]
    with open_archive() as archive:
        insert_tweets(archive, tweets)
        yield archive


@pytest.fixture(scope="module")
def months(open_archive):
    tweets = [tweet_at(f"2020-09-1{day}", latitude=day, longitude=day) for day in (1, 2, 3)]
    # The month is that of the time, wherever the id points.
    tweets += [
        tweet_at("2020-09-12") | {"message_id": 5},
        tweet_at("2020-09-14") | {"tweet_date": -1},
    ]
    with open_archive() as archive:
        insert_tweets(archive, tweets)
        yield archive


def stored(archive):
    return archive.rows("SELECT * FROM final_db ORDER BY 1")


def stored_with_text_ids(archive):
    tweets = archive.value("SELECT json_agg(f ORDER BY message_id) FROM final_db AS f")
    return [{k: str(v) if v and k.endswith("_id") else v for k, v in t.items()} for t in tweets]


def test_csv_is_the_hourly_export(archive, extract, tmp_path):
    archive.deliver_case("text-stays-text")
    archive.call("CALL run_range()")
    [export] = archive.output.glob("[!.]*")
    extract(archive, "a.csv")
    extract(archive, "a.csv.gz")
    written = (tmp_path / "a.csv").read_bytes()
    assert sorted(written.splitlines()) == sorted(export.read_bytes().splitlines())
    assert gzip.decompress((tmp_path / "a.csv.gz").read_bytes()) == written


def test_csv_keeps_awkward_values(awkward, extract):
    extract(awkward, "a.csv")
    read = "SELECT message_id, tweet_text, latitude FROM {} ORDER BY 1"
    found = duckdb.sql(read.format("read_csv('a.csv', allow_quoted_nulls = false)")).fetchall()
    assert found == awkward.rows(read.format("final_db"))


def test_parquet_is_exact(awkward, extract):
    summary = json.loads(extract(awkward, "a.parquet", "--json"))
    assert summary == {"path": "a.parquet", "tweets": len(AWKWARD_TEXTS)}
    found = duckdb.sql("SELECT * EXCLUDE (created_at, geometry) FROM 'a.parquet' ORDER BY 1")
    assert found.fetchall() == stored(awkward)


def test_parquet_joins_chunks_into_row_groups(awkward, extract, monkeypatch):
    extract(awkward, "one.parquet")
    monkeypatch.setattr(parquet, "_ROW_GROUP_BYTES", 1)
    extract(awkward, "many.parquet")
    assert pq.read_metadata("one.parquet").num_row_groups == 1
    assert pq.read_metadata("many.parquet").num_row_groups > 2
    assert pq.read_table("many.parquet") == pq.read_table("one.parquet")


def test_geopandas_opens_parquet(awkward, extract):
    extract(awkward, "a.parquet")
    tweets = geopandas.read_parquet("a.parquet")
    assert list(tweets.columns[26:]) == ["place_id", "created_at", "geometry"]
    assert tweets.crs == "OGC:CRS84"
    assert all(tweets["created_at"] == pd.to_datetime(tweets["tweet_date"], unit="ms", utc=True))
    assert tweets.geometry.isna().equals(tweets["latitude"].isna())
    placed = tweets.dropna(subset="latitude")
    assert len(placed) == len(tweets) - 1
    assert placed.geometry.x.equals(placed["longitude"])
    assert placed.geometry.y.equals(placed["latitude"])


def test_duckdb_sees_times_and_points_in_parquet(awkward, extract):
    extract(awkward, "a.parquet")
    found = duckdb.sql("SELECT created_at, geometry FROM 'a.parquet'")
    assert [str(kind).partition("(")[0] for kind in found.types] == [
        "TIMESTAMP WITH TIME ZONE",
        "GEOMETRY",
    ]
    rows = duckdb.sql("""
        SELECT epoch_ms(created_at) = tweet_date, geometry::text, longitude, latitude
        FROM 'a.parquet' WHERE geometry IS NOT NULL
    """).fetchall()
    assert len(rows) == len(AWKWARD_TEXTS) - 1
    for is_on_time, point, *position in rows:
        assert is_on_time
        assert shapely.from_wkt(point) == shapely.Point(position)


def test_a_folder_is_partitioned_by_the_tweets_times(months, extract, tmp_path):
    extract(months, "months/")
    files = sorted(str(path.parent.relative_to(tmp_path)) for path in tmp_path.rglob("*.parquet"))
    assert files == ["months/year=1969/month=12", "months/year=2020/month=9"]
    added = "created_at, geometry, year, month"
    found = duckdb.sql(f"SELECT * EXCLUDE ({added}) FROM 'months/**/*.parquet' ORDER BY 1")
    assert found.fetchall() == stored(months)
    assert geopandas.read_parquet("months")["year"].value_counts().to_dict() == {2020: 4, 1969: 1}


def test_geojson_has_points_and_ids_as_strings(awkward, extract, tmp_path):
    extract(awkward, "a.geojson")
    features = json.loads((tmp_path / "a.geojson").read_text())["features"]
    for feature, tweet in zip(
        sorted(features, key=lambda f: f["id"]), stored_with_text_ids(awkward), strict=True
    ):
        point = {"type": "Point", "coordinates": [tweet["longitude"], tweet["latitude"]]}
        time = datetime.fromtimestamp(tweet["tweet_date"] / 1000, UTC)
        assert feature == {
            "type": "Feature",
            "id": tweet["message_id"],
            "geometry": tweet["latitude"] and point,
            "properties": tweet | {"created_at": f"{time:%Y-%m-%dT%H:%M:%S}.000Z"},
        }
    assert (
        str(geopandas.read_file("a.geojson", columns=["created_at"])["created_at"].dt.tz) == "UTC"
    )


def test_xlsx_keeps_ids_and_text_as_text(awkward, extract):
    extract(awkward, "a.xlsx")
    header, *rows = openpyxl.load_workbook("a.xlsx")["tweets"].rows
    assert not any(cell.data_type == "f" or cell.hyperlink for row in rows for cell in row)
    rows.sort(key=lambda row: row[0].value)
    for row, tweet in zip(rows, stored_with_text_ids(awkward), strict=True):
        cells = {name.value: cell.value for name, cell in zip(header, row, strict=True)}
        for name in ("message_id", "quoted_status_id", "user_id", "tweet_date", "gps"):
            assert cells[name] == tweet[name]
        assert unescape(cells["tweet_text"] or "") == (tweet["tweet_text"] or "")
        assert cells["longitude"] == pytest.approx(tweet["longitude"], rel=1e-15)


def test_xlsx_refuses_too_many_rows(months, extract, monkeypatch, tmp_path):
    monkeypatch.setattr(excel, "MAX_TWEETS", 4)
    assert "Over 4 tweets match" in extract(months, "a.xlsx", exit_code=3)
    assert not any(tmp_path.iterdir())
    extract(months, "a.xlsx", "--from", "2020-09-11")


def test_xlsx_refuses_to_cut_a_text(archive, extract, tmp_path):
    tweets = [tweet_at("2020-09-11", n, tweet_text="x" * 40_000) for n in range(20)]
    insert_tweets(archive, tweets)
    message = extract(archive, "a.xlsx", exit_code=3)
    assert f"tweet_text of tweet {id_at('2020-09-11')} is too long" in message
    assert not any(tmp_path.iterdir())


def test_ids_only(awkward, extract, tmp_path):
    ids = [row[0] for row in stored(awkward)]
    for name, read in {"a.csv": pd.read_csv, "a.parquet": pd.read_parquet}.items():
        extract(awkward, "--ids-only", name)
        assert read(name).sort_values("message_id").to_dict("list") == {"message_id": ids}
    extract(awkward, "--ids-only", "a.txt")
    assert sorted(map(int, (tmp_path / "a.txt").read_text().splitlines())) == ids


def test_chosen_columns_and_the_region_in_every_format(awkward, extract):
    halves = {
        'West, "far"\n': shapely.box(-180, -90, 0, 90),
        "North": shapely.box(-180, 0, 180, 90),
    }
    frame = geopandas.GeoDataFrame({"name": list(halves)}, geometry=list(halves.values()), crs=4326)
    frame.to_file("halves.gpkg")
    rows = awkward.rows("SELECT tweet_text, longitude, latitude FROM final_db ORDER BY message_id")
    regions = [
        y
        and next((name for name, half in halves.items() if shapely.intersects_xy(half, x, y)), None)
        for _, x, y in rows
    ]
    assert set(regions) == {*halves, None}
    expected = [(text, region) for (text, _, _), region in zip(rows, regions, strict=True)]
    for name in ("a.csv", "a.parquet", "a.geojson", "a.xlsx"):
        said = extract(
            awkward, name, "--columns", "created_at,tweet_text", "--regions", "halves.gpkg"
        )
        assert "in several regions got the first" in said
    for source in ("read_csv('a.csv', allow_quoted_nulls = false)", "'a.parquet'"):
        found = duckdb.sql(f"FROM {source}")
        assert found.columns == ["created_at", "tweet_text", "region"]
        assert str(found.types[0]) == "TIMESTAMP WITH TIME ZONE"
        assert found.select("tweet_text, region").fetchall() == expected
    features = json.loads(Path("a.geojson").read_text())["features"]
    assert [tuple(each["properties"].values())[1:] for each in features] == expected
    assert [row[2].value for row in openpyxl.load_workbook("a.xlsx").active] == ["region", *regions]
    with pytest.warns(UserWarning, match="several regions"):
        table = geotweets.read(awkward.dsn, columns=["tweet_text"], regions=frame)
    assert [tuple(row.values()) for row in table.to_pylist()] == expected


def test_one_column_keeps_its_nulls(awkward):
    texts = awkward.value("SELECT array_agg(tweet_text ORDER BY message_id) FROM final_db")
    assert geotweets.read(awkward.dsn, columns="tweet_text").to_pydict() == {"tweet_text": texts}


def test_parquet_records_its_making_but_no_list_of_people(months, extract):
    Path("ids.txt").write_text("77\n5\n")
    filters = (
        "--user 4242,@ann --ids ids.txt --lang en --from 2020-09-11 --tz Asia/Tokyo --sample 5"
    )
    extract(months, "a.parquet", *filters.split())
    record = json.loads(pq.read_schema("a.parquet").metadata[b"geotweets"])
    assert datetime.fromisoformat(record.pop("extracted_at")) <= datetime.now(UTC)
    assert record == {
        "version": __version__,
        "gaps": {},
        "filters": {
            "from": "2020-09-10T15:00:00Z",
            "languages": ["en"],
            "sample": 5,
            "seed": 0,
            "ids": {"count": 2, "sha256": sha256(b"5\n77\n").hexdigest()},
            "user_ids": {"count": 1, "sha256": sha256(b"4242\n").hexdigest()},
            "user_names": {"count": 1, "sha256": sha256(b"@ann\n").hexdigest()},
        },
    }


def test_an_empty_extract_is_a_valid_file(months, extract, tmp_path):
    readers = {"csv": pd.read_csv, "parquet": geopandas.read_parquet, "xlsx": pd.read_excel}
    for suffix, read in readers.items():
        assert "Wrote 0 tweets" in extract(months, "--lang", "xx", f"a.{suffix}")
        assert read(f"a.{suffix}").shape == (0, {"csv": 27, "parquet": 29, "xlsx": 28}[suffix])
    extract(months, "--lang", "xx", "folder")
    assert geopandas.read_parquet("folder").shape == (0, 31)
    assert duckdb.sql("SELECT year, month, tweet_text FROM 'folder/*/*/*.parquet'").fetchall() == []
    extract(months, "--from", "2030-01-01", "a.geojson")
    assert json.loads((tmp_path / "a.geojson").read_text())["features"] == []


def test_a_failed_write_of_the_last_row_group_leaves_no_file(
    months, extract, monkeypatch, tmp_path
):
    def fail(*_):
        raise GeotweetsError("The disk is full.")

    monkeypatch.setattr(pq.ParquetWriter, "write_table", fail)
    assert "disk is full" in extract(months, "--to", "1970-01-01", "a.parquet", exit_code=3)
    assert not any(tmp_path.iterdir())


def test_a_file_that_appears_meanwhile_is_not_replaced(tmp_path):
    path = tmp_path / "a.csv"
    with pytest.raises(GeotweetsError, match="meanwhile") as raised, draft_of(path) as draft:
        draft.write_text("ours")
        path.write_text("theirs")
    [ours] = tmp_path.glob("*/a.csv")
    assert (path.read_text(), ours.read_text()) == ("theirs", "ours")
    assert str(ours) in raised.value.hint


def test_a_folder_is_not_lost_if_the_empty_one_gets_a_file_meanwhile(tmp_path):
    (path := tmp_path / "months").mkdir()
    with pytest.raises(GeotweetsError, match="meanwhile"), draft_of(path) as draft:
        draft.mkdir()
        (draft / "ours").touch()
        (path / ".DS_Store").touch()
    assert any(tmp_path.glob("*/months/ours"))
