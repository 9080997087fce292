"""An archive that the first release loaded under its laxer rules has a way forward."""

from contextlib import closing

import pytest

import reference
from support.deliveries import deliver, hour, tweet, tweet_id
from support.outcomes import RUN_DAY, assert_as_if_freshly_loaded, exports, failure, lasting
from support.released import restore

REPROCESS = "CALL reprocess('2020-09-11')"
FALSE_MONTHS = {"final_db_2010_11", "final_db_2011_10", "final_db_2015_03"}


@pytest.fixture
def stored(uninstalled):
    stored = restore(uninstalled, "8a50995-false_tweets")
    stored.cli("install", "--jobs", 1)
    assert filled_partitions(stored) == FALSE_MONTHS | {"final_db_2020_09"}
    return stored


def filled_partitions(archive):
    return {name for (name,) in archive.rows("SELECT tableoid::regclass::text FROM final_db")}


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_reprocess_leaves_what_a_fresh_load_gives(stored, jobs):
    # The changelog's queries.
    off_time = "abs((message_id >> 22) + 1288834974657 - tweet_date) > 60000"
    assert stored.value(f"SELECT count(*) FROM final_db WHERE {off_time}") == 3
    assert stored.value(r"SELECT count(*) FROM file_log WHERE path ~ '/(\.|~\$)'") == 2
    preview = stored.rows("SELECT hour, removed, error FROM preview_reprocess('2020-09-11')")
    assert [row[1:] for row in preview[2:]] == [(1, None), (1, None)]

    deliver(stored, "cga", hour(24), [])
    stored.call("CALL reprocess('2020-09-11', '2020-09-12', %s)", jobs)

    (stored.output / "2020_09_11_03.csv.stale").unlink()
    assert_as_if_freshly_loaded(stored)
    assert stored.rows("SELECT * FROM verify()") == []
    assert stored.rows("SELECT * FROM missing_months()") == []
    assert stored.value("SELECT count(*) FROM file_log WHERE path ~ 'snapshot'") == 0
    assert filled_partitions(stored) == {"final_db_2020_09"}
    stored.call("CALL refresh_metrics()")
    assert stored.value("SELECT sum(tweets) FROM users") == len(
        reference.expected_from(stored.data).final_db
    )


def test_an_ordinary_run_removes_nothing_and_holds_a_grown_file(stored):
    before = lasting(stored)
    assert "nothing new" in stored.call(RUN_DAY)[-1]
    deliver(stored, "sbg", hour(0), [tweet(20)])
    deliver(stored, "cga", hour(2), [tweet(21)])

    message = failure(stored, RUN_DAY)

    assert "now lacks 3 of" in message and "no longer counts" in message
    assert lasting(stored) == before


def test_verify_names_a_file_that_no_longer_counts(stored):
    found = stored.rows("SELECT problem, subject FROM verify() WHERE subject ~ 'snapshot'")
    assert [problem for problem, _ in found] == ["extra file"] * 2


def test_a_false_id_that_two_hours_have_goes_with_the_first(stored):
    stored.call("CALL reprocess_hour(%s)", hour(0))
    assert filled_partitions(stored) == {"final_db_2020_09"}
    stored.call("CALL reprocess_hour(%s)", hour(1))
    assert stored.rows("SELECT * FROM missing_months()") == []


def test_a_file_that_is_now_bad_is_withdrawn_by_its_header(stored):
    assert "spreadsheet" in failure(stored, "CALL reprocess('2020-09-12')")
    deliver(stored, "cga", hour(24), [])
    stored.call("CALL reprocess('2020-09-11', '2020-09-12')")
    assert stored.value("SELECT max(message_id) FROM final_db") < tweet_id(0, hour(24))
    assert exports(stored)["2020_09_12_00.csv"].count(b"\n") == 1


def test_a_reprocess_that_empties_a_month_waits_for_no_reader(stored):
    with closing(stored.connect()) as reader:
        reader.cursor().execute("BEGIN; TABLE final_db")
        stored.call("SET lock_timeout = '1s'")
        stored.call(REPROCESS)

    assert filled_partitions(stored) == {"final_db_2020_09"}
    assert (
        stored.rows("TABLE final_db_2010_11") == stored.rows("SELECT * FROM missing_months()") == []
    )
