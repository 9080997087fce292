"""Looking at one file by hand."""

import gzip

import pytest

from support.archive import CASES, geotweets
from support.deliveries import contents, tweets, write

ALLOW_HALF = "--max-bad-percent=50"


def test_inspect_shows_rows_bad_records_and_counts():
    result = geotweets("inspect", CASES / "torn-rows/cga/geo_tweets_hour_2020_09_11_00.csv")

    assert "tweet_text         'cga copy, tweet 11'" in result.stdout
    assert "line 7 rejected: too many fields" in result.stdout
    assert "4 rows, 2 rejected" in result.stdout


def test_inspect_fails_on_a_cut_file_and_counts_the_rows_that_would_load(tmp_path):
    cut = gzip.compress(contents("sbg", tweets(range(324))), compresslevel=0)[:-20]

    result = geotweets("inspect", write(tmp_path / "2020_9_11_00.csv.gz", cut), check=False)

    assert result.returncode == 1
    assert "323 rows, 1 rejected" in result.stdout and "cut short" in result.stdout


@pytest.mark.parametrize(
    ("sound", "torn", "options", "code"),
    [(0, 1, [], 1), (1, 10, [], 0), (1, 11, [], 1), (209, 11, [], 0), (11, 11, [ALLOW_HALF], 0)],
)
def test_inspect_fails_when_the_hour_would(tmp_path, sound, torn, options, code):
    data = contents("sbg", tweets(range(sound))) + b"torn\n" * torn

    result = geotweets("inspect", write(tmp_path / "2020_9_11_00.csv", data), *options, check=False)

    assert (result.returncode, "error: " in result.stdout) == (code, bool(code))
