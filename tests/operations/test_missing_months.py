"""A month that was taken out of final_db by hand is noticed, and the named way back works."""

import json
from datetime import date, datetime

import pytest

from support.deliveries import deliver, hour, tweet, tweet_id, tweets
from support.outcomes import assert_as_if_freshly_loaded, failure

REMOVALS = {
    "dropped": "DROP TABLE final_db_2020_09",
    "detached": "ALTER TABLE final_db DETACH PARTITION final_db_2020_09",
    "emptied": "TRUNCATE final_db_2020_09",
}
OCTOBER = datetime(2020, 10, 1)
LAST_SECOND = datetime(2020, 9, 30, 23, 59, 59)
ROWS = "TABLE final_db ORDER BY message_id"


@pytest.fixture
def loaded(archive):
    """September's last tweet lies in a file of October."""
    deliver(archive, "sbg", hour(0), tweets([1, 2]))
    deliver(archive, "sbg", hour(25), tweets([3], at=hour(25)))
    deliver(archive, "cga", OCTOBER, [tweet(4, at=LAST_SECOND), tweet(5, at=OCTOBER)])
    archive.call("CALL run_range()")
    archive.call("ANALYZE final_db")
    return archive


def missing(archive, *days):
    places = ", ".join(["%s"] * len(days))
    return archive.rows(f"SELECT month, state FROM missing_months({places})", *days)


def follow(archive, fix):
    for statement in fix.partition(": ")[2].split(";")[:-1]:
        archive.call(statement)


@pytest.mark.parametrize("state", REMOVALS)
def test_status_and_the_report_notice_and_the_way_back_works(loaded, state):
    rows = loaded.rows(ROWS)
    assert missing(loaded) == []
    loaded.call(REMOVALS[state])
    problem = f"final_db lacks tweets of 2020-09: its partition was {state}"

    shown = loaded.cli("status", "--days", 2).stdout
    assert f"ALERT {problem}" in shown
    assert "2020-09-30  X X X" in shown
    assert "2020-10-01  c . ." in shown
    loaded.cli("report", loaded.folder / "report.html")
    assert problem in (loaded.folder / "report.html").read_text()
    assert (
        loaded.value("SELECT sum(tweets) FROM hourly_coverage() WHERE hour < %s", OCTOBER) is None
    )

    [month] = json.loads(loaded.cli("status", "--json").stdout)["missing_months"]
    assert month["fix"] in shown
    follow(loaded, month["fix"])
    assert (loaded.rows(ROWS), missing(loaded)) == (rows, [])


@pytest.mark.slow
@pytest.mark.parametrize("state", REMOVALS)
def test_a_run_and_doctor_notice_and_a_run_writes_nothing_into_it(loaded, state):
    loaded.call(REMOVALS[state])
    [(fix,)] = loaded.rows("SELECT fix FROM doctor() WHERE NOT ok")
    assert f"2020-09: its partition was {state}\n{fix}" in failure(loaded, "CALL run_range()")

    deliver(loaded, "sbg", hour(2), [tweet(6)])
    deliver(loaded, "sbg", hour(600), [tweet(7, at=hour(600))])
    assert f"of 2020-09 was {state}\n{fix}" in failure(loaded, "CALL run_range()")
    assert (len(loaded.rows(ROWS)), missing(loaded)) == (2, [(date(2020, 9, 1), state)])

    follow(loaded, fix)
    loaded.call("CALL run_range()")
    assert_as_if_freshly_loaded(loaded)


def test_a_reprocess_does_not_replace_a_detached_month(loaded):
    loaded.call(REMOVALS["detached"])
    assert "ATTACH PARTITION" in failure(loaded, "CALL reprocess('2020-09-11')")


@pytest.mark.slow
@pytest.mark.parametrize("state", ["dropped", "emptied"])
def test_a_month_is_missing_until_its_last_file_and_import_are_back(loaded, state):
    loaded.call("CREATE TABLE public.old (LIKE final_db)")
    loaded.call("INSERT INTO public.old VALUES (%s, as_epoch(%s))", tweet_id(9), hour(0))
    loaded.call("CALL import_table('public.old')")
    rows = loaded.rows(ROWS)
    loaded.call(REMOVALS[state])

    notices = loaded.call("CALL reprocess('2020-09-01', '2020-09-30', 2)")
    assert "its partition was partly restored" in notices[-1]
    fix = loaded.value("SELECT fix FROM missing_months()")
    assert fix == (
        "Load it again: CALL geotweets.import_table('public.old'); "
        "CALL geotweets.restore_month('2020-09-01');"
    )
    follow(loaded, fix)
    assert (loaded.rows(ROWS), missing(loaded)) == (rows, [])


def test_only_months_of_the_days_that_had_tweets_are_missing(loaded, new_role):
    early = datetime(2009, 5, 1)
    deliver(loaded, "sbg", early, [tweet(0, at=early, message_id=77)])
    loaded.call("CALL run_range()")
    loaded.call("DROP TABLE final_db_2010_11, final_db_2020_10")
    loaded.call("ALTER TABLE final_db_2020_09 RENAME TO september")
    loaded.call(f"SET ROLE {new_role('geotweets_reader')}")

    first, last = (date(2010, 11, 1), "dropped"), (date(2020, 10, 1), "dropped")
    assert missing(loaded) == [first, last]
    assert missing(loaded, "2009-05-01", "2009-05-01") == [first]
    assert missing(loaded, "2010-12-01", "2020-09-30") == []
    assert missing(loaded, "2020-10-31") == [last]
    assert missing(loaded, "2020-11-01") == []
