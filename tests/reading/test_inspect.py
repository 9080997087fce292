"""Looking at one file by hand."""

import gzip

import pytest

from support.archive import CASES, geotweets
from support.deliveries import contents, deliver, hour, tweets, write
from support.outcomes import RUN_DAY, failure, states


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


@pytest.mark.slow
@pytest.mark.parametrize(
    ("percent", "cases"),
    [
        (None, {(0, 1): True, (1, 10): False, (1, 11): True, (208, 11): True, (209, 11): False}),
        (50, {(10, 11): True, (11, 11): False}),
    ],
)
def test_inspect_fails_just_when_the_hour_does(archive, percent, cases):
    """inspect needs no server, so it has its own copy of the rule and of its default."""
    options = [f"--max-bad-percent={percent}"] if percent else []
    archive.call("UPDATE settings SET max_bad_percent = coalesce(%s, max_bad_percent)", percent)
    for number, ((sound, torn), fails) in enumerate(cases.items()):
        path = deliver(archive, "sbg", hour(number), [*tweets(range(sound)), *[b"torn\n"] * torn])
        result = geotweets("inspect", path, *options, check=False)
        assert (result.returncode, "error: " in result.stdout) == (fails, fails)

    failure(archive, RUN_DAY)
    failed = [state == "failed" for _, state in sorted(states(archive).items())]
    assert failed == list(cases.values())
