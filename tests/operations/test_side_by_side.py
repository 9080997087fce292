"""A second copy of the pipeline: `geotweets compare`, and trials with max_rows."""

import json
from datetime import datetime

import psycopg2
import pytest

from support.archive import geotweets
from support.deliveries import deliver, hour, tweet, tweet_id, tweets


def install_v2(archive, *options):
    folders = ["--data-dir", archive.data, "--output-dir", archive.folder / "v2"]
    archive.cli("--schema", "v2", "install", *folders, *options)


def test_compare_counts_rows_and_columns(archive, new_role):
    deliver(archive, "sbg", hour(0), tweets(range(1, 5)))
    deliver(archive, "sbg", hour(24), [tweet(1, at=hour(24))])
    install_v2(archive)
    archive.call("CALL run_range()")
    archive.call("CALL v2.run_range()")
    assert archive.cli("compare", "v2").stdout == "v2 has the same tweets as geotweets.\n"

    changed = [tweet(2, "new"), tweet(3, "new", user_name=None), tweet(4), *tweets([5, 6])]
    deliver(archive, "sbg", hour(0), changed)
    archive.call("CALL v2.reprocess('2020-09-11')")
    reader = archive.server.dsn(archive.name, new_role("geotweets_reader"))
    compared = geotweets("--dsn", reader, "compare", "v2", "--json", check=False)

    assert compared.returncode == 1
    assert [tuple(row.values()) for row in json.loads(compared.stdout)] == [
        ("added", None, 2, tweet_id(5)),
        ("changed", None, 2, tweet_id(2)),
        ("changed", "tweet_text", 2, tweet_id(2)),
        ("changed", "user_name", 1, tweet_id(3)),
        ("removed", None, 1, tweet_id(1)),
    ]
    for days in (["--from", "2020-09-12"], ["--to", "2020-09-10"]):
        assert "the same tweets" in archive.cli("compare", "v2", *days).stdout


def test_compare_finds_serial_ids_by_their_day_and_tells_of_a_month_that_it_lacks(archive):
    for day in (17, 18):
        at = datetime(2010, 9, day, 23)
        deliver(archive, "sbg", at, [tweet(1, at=at, message_id=24790000000 + day)])
    deliver(archive, "sbg", hour(0), [tweet(1)])
    install_v2(archive)
    archive.call("CALL run_range()")
    query = "SELECT rows, example_id - 24790000000 FROM compare('v2', %s, %s)"
    assert archive.rows(query, "2010-09-17", "2010-09-17") == [(1, 17)]
    assert archive.rows(query, "2010-09-18", "2010-12-31") == [(1, 18)]
    assert archive.rows(query, "2010-11-04", "2010-11-04") == []
    assert archive.rows(query, None, None) == [(3, 17)]

    archive.call("CALL retire_month('2020-09-01')")
    compared = archive.cli("compare", "v2", "--from", "2020-09-11", check=False)
    assert (compared.returncode, "its partition was retired" in compared.stderr) == (1, True)


def test_a_suggested_reprocess_names_its_copy(archive):
    deliver(archive, "sbg", hour(0), [tweet(1)])
    install_v2(archive)
    archive.call("CALL v2.run_range()")
    archive.call("DELETE FROM v2.final_db")
    hint = archive.cli("--schema", "v2", "verify", check=False).stderr
    assert "`geotweets --schema v2 reprocess 2020-09-11`" in hint


def test_compare_needs_another_copy(archive):
    assert "no other copy" in archive.cli("compare", "geotweets", check=False).stderr


@pytest.mark.slow
def test_a_trial_is_partial_until_its_limit_is_lifted(archive):
    deliver(archive, "sbg", hour(0), tweets(range(1, 6)))
    deliver(archive, "cga", hour(0), tweets(range(6, 9)))
    archive.call("CALL run_range()")
    install_v2(archive, "--max-rows", 2)
    archive.call("CALL v2.run_range()")
    assert archive.rows("SELECT state, kept FROM v2.hour_status") == [("partial", 4)]
    assert archive.rows("SELECT change, rows FROM compare('v2')") == [("removed", 4)]

    archive.call("UPDATE v2.settings SET max_rows = NULL")
    archive.call("CALL v2.run_range()")
    assert archive.rows("SELECT state, kept FROM v2.hour_status") == [("done", 8)]
    assert archive.rows("SELECT * FROM compare('v2')") == []
    export = "2020_09_11_00.csv"
    assert (archive.folder / "v2" / export).read_bytes() == (archive.output / export).read_bytes()

    with pytest.raises(psycopg2.Error, match="this schema has complete hours"):
        archive.call("UPDATE v2.settings SET max_rows = 2")
