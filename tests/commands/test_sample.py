"""The sample is reproducible, in the producers' formats, and as untidy as the real feeds."""

import gzip
import re
import unicodedata
from collections import Counter
from dataclasses import replace
from datetime import datetime

import pytest
from click.testing import CliRunner

import reference
from geotweets.cli import main
from geotweets.sample import Sample, plan, write_sample
from geotweets.sample.places import CITIES

SAMPLE = Sample(hours=2, salzburg_rows=3000, cga_rows=600)
SALZBURG_FILE = "sbg/2020_9_11_00.csv.gz"
CGA_FILE = "cga/geo_tweets_hour_2020_09_11_00.csv"
MIDNIGHT_MS = 1_599_782_400_000


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.glob("*/*")}


def written(folder, **changes):
    write_sample(folder, replace(SAMPLE, **changes))
    return contents(folder)


def rows_of(folder, feed):
    paths = sorted((folder / feed).iterdir())
    return [row for path in paths for row in reference.read_file(feed, path)[0]]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("sample")
    write_sample(path, SAMPLE)
    return path


@pytest.fixture(scope="module")
def salzburg(folder):
    return rows_of(folder, "sbg")


@pytest.fixture(scope="module")
def cga(folder):
    return rows_of(folder, "cga")


def test_the_seed_alone_decides_the_bytes(folder, tmp_path):
    assert written(tmp_path / "same") == contents(folder)
    assert written(tmp_path / "other", seed=1)[CGA_FILE] != contents(folder)[CGA_FILE]


def test_an_hour_is_the_same_wherever_the_sample_starts(folder, tmp_path):
    second_hour = written(tmp_path, start=datetime(2020, 9, 11, 1), hours=1)
    assert second_hour.items() < contents(folder).items()


def test_headers_are_the_producers(folder, pytestconfig):
    ours, theirs = contents(folder), contents(pytestconfig.rootpath / "tests/cases/plain-hours")
    for name, read in ((SALZBURG_FILE, gzip.decompress), (CGA_FILE, bytes)):
        assert read(ours[name]).split(b"\n")[0] == read(theirs[name]).split(b"\n")[0]


def test_salzburg_is_spelled_as_pandas_does(folder):
    text = gzip.decompress(contents(folder)[SALZBURG_FILE]).decode()
    assert re.search(r':\d\d\t[^"\t]+\r', text), "a bare CR"
    assert re.search(r':\d\d\t"[^"\t]+\n', text), "a quoted LF"
    assert re.search(r':\d\d\t"[^"\t]+\t', text), "a quoted tab"
    assert re.search(r"\t1\.30\d+e\+18\t", text), "a rounded id"
    assert re.search(r"\t\d+\.0\t", text), "a count as a float"
    assert 470 < len(text.encode()) / SAMPLE.salzburg_rows < 510


@pytest.mark.parametrize(("salzburg_rows", "cga_rows"), [(0, 0), (1, 0), (0, 1), (5, 70), (700, 9)])
def test_files_have_exactly_the_rows_asked_for(tmp_path, monkeypatch, salzburg_rows, cga_rows):
    monkeypatch.setattr(plan, "BATCH_ROWS", 100)
    written(tmp_path, hours=1, salzburg_rows=salzburg_rows, cga_rows=cga_rows)
    for feed, name, count in (("sbg", SALZBURG_FILE, salzburg_rows), ("cga", CGA_FILE, cga_rows)):
        rows, rejected = reference.read_file(feed, tmp_path / name)
        assert (len(rows), rejected) == (count, 0)


def test_ids_carry_their_time_and_come_nearly_in_order_with_repeats(salzburg, cga):
    for rows in (salzburg, cga):
        ids = [row["message_id"] for row in rows]
        seconds = [((each >> 22) + 1288834974657) // 1000 for each in ids]
        assert [row["tweet_date"] // 1000 for row in rows] == seconds
        assert ids != sorted(ids)
        assert ids[::300] == sorted(ids[::300])
        assert 0.98 * len(ids) < len(set(ids)) < len(ids)


def test_most_cga_tweets_are_also_in_salzburg(salzburg, cga):
    texts = {row["message_id"]: row["tweet_text"] for row in salzburg}
    shared = [row for row in cga if row["message_id"] in texts]
    assert len(shared) / len(cga) == pytest.approx(0.7, abs=0.02)
    assert all(row["tweet_text"] == texts[row["message_id"]] for row in shared)


def test_a_cga_file_runs_from_minute_59(folder):
    rows, _ = reference.read_file("cga", folder / CGA_FILE)
    minutes = [(row["tweet_date"] - MIDNIGHT_MS) // 60_000 for row in rows]
    assert (min(minutes), max(minutes)) == (-1, 58)


def test_replies_and_quotes_point_at_sample_tweets(salzburg, cga):
    replies = {(row["reply_to_tweet_id"], row["reply_to_user_id"]) for row in cga} - {(None, None)}
    assert set() < replies < {(str(row["message_id"]), row["user_id"]) for row in cga}
    quoted = {row["quoted_status_id"] for row in salzburg} - {None}
    assert set() < quoted < {int(float(row["message_id"])) for row in salzburg}


def test_users_recur_under_one_name(salzburg):
    assert max(Counter(row["user_id"] for row in salzburg).values()) > 10
    users = {(row["user_id"], row["user_name"]) for row in salzburg}
    assert len(users) == len(dict(users))


def test_position_and_language_match_the_place(salzburg):
    cities = {city.name: city for city in CITIES}
    for row in salzburg:
        city = cities[row["place"]]
        assert row["latitude"] == pytest.approx(city.latitude, abs=1)
        assert row["longitude"] == pytest.approx(city.longitude, abs=1)
        assert row["tweet_lang"] in (city.language, "en")


def test_texts_use_several_scripts(salzburg):
    letters = {letter for row in salzburg for letter in row["tweet_text"] if letter.isalpha()}
    scripts = {unicodedata.name(letter).split()[0] for letter in letters}
    assert scripts > {"LATIN", "CYRILLIC", "ARABIC", "DEVANAGARI", "THAI", "HANGUL", "CJK"}


def test_line_breaks_come_in_the_shares_asked_for(tmp_path):
    written(tmp_path, hours=1, bare_cr_share=0.2, newline_share=0)
    texts = [row["tweet_text"] for row in rows_of(tmp_path, "sbg")]
    assert sum("\r" in text for text in texts) / len(texts) == pytest.approx(0.2, abs=0.03)
    assert not any("\n" in text for text in texts)


def test_tearing_costs_only_the_torn_records(tmp_path, salzburg):
    written(tmp_path, torn_share=0.02)
    sound = rows_of(tmp_path, "sbg")
    assert len(sound) / len(salzburg) == pytest.approx(0.98, abs=0.01)
    assert set(map(str, sound)) < set(map(str, salzburg))


def test_shifting_cga_only_renames_its_files(folder, tmp_path):
    shifted = written(tmp_path, cga_shift_hours=-5)
    assert shifted["cga/geo_tweets_hour_2020_09_10_19.csv"] == contents(folder)[CGA_FILE]


def run_command(*arguments):
    return CliRunner().invoke(main, ["sample", *map(str, arguments)])


def test_the_command_writes_the_producers_names(tmp_path):
    result = run_command(tmp_path, "--day", "2021-03-04", "--hours", 1, "--rows", 50)
    assert "50 Salzburg and 5 CGA rows an hour" in result.output
    assert set(contents(tmp_path)) == {
        "sbg/2021_3_04_00.csv.gz",
        "cga/geo_tweets_hour_2021_03_04_00.csv",
    }


def test_the_command_adds_to_a_sample_but_overwrites_nothing(tmp_path):
    for day in ("2020-09-11", "2020-09-12"):
        assert run_command(tmp_path, "--day", day, "--hours", 1, "--rows", 5).exit_code == 0
    before = contents(tmp_path)
    result = run_command(tmp_path, "--day", "2020-09-10", "--hours", 25)
    assert (result.exit_code, SALZBURG_FILE in result.output) == (3, True)
    assert contents(tmp_path) == before


def test_the_command_puts_no_invented_tweets_among_real_ones(tmp_path):
    (tmp_path / "sbg/2020").mkdir(parents=True)
    (tmp_path / "sbg/2020/2020_9_11_00.csv.gz").write_bytes(b"real")
    before = sorted(tmp_path.rglob("*"))
    result = run_command(tmp_path, "--hours", 1, "--rows", 5)
    assert (result.exit_code, "may be real" in result.output) == (3, True)
    assert sorted(tmp_path.rglob("*")) == before


def test_the_command_refuses_a_day_before_ids_carried_their_time(tmp_path):
    result = run_command(tmp_path, "--day", "2009-01-01")
    assert result.exit_code == 2
    assert "2010-11-05" in result.output
