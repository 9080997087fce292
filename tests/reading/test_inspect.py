"""Looking at one file by hand."""

import gzip

from support.archive import CASES, geotweets
from support.deliveries import contents, tweets, write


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
