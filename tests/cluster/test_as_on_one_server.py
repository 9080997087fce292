"""A cluster gives what one server gives. GEOTWEETS_TEST_CLUSTER=1 runs any other test on it too."""

from datetime import datetime

import pytest

import test_cases as cases
from merging import test_any_history as histories
from merging import test_plans as plans
from support.archive import CASES
from support.deliveries import DAY, deliver, hour, tweet_id, tweets
from support.outcomes import exports

AUGUST = datetime(2020, 8, 31, 23)
EVERYTHING = [
    *("tweets", "rejects", "users", "hourly_counts", "place_weekly", "verify()"),
    "(SELECT path, read, kept, duplicate, rejected, forgotten FROM file_log)",
    "(SELECT hour, state FROM hour_status)",
    "(SELECT month, state FROM missing_months())",
    f"tweets_between('{DAY}', '{DAY} 01:00')",
    f"find_tweets(NULL, '{DAY}', p_words => '{{été}}', p_bbox => '{{13, 47, 14, 48}}')",
    "sample_tweets()",
]


def everything(archive):
    rows = {
        each: archive.rows(f"SELECT * FROM {each} AS r ORDER BY r::text") for each in EVERYTHING
    }
    return rows | exports(archive)


@pytest.mark.parametrize("case", sorted(CASES.iterdir()), ids=lambda case: case.name)
def test_a_case_gives_its_expected_result(archive, case):
    cases.test_case_gives_its_expected_result(archive, case)


def test_the_life_of_an_archive_is_the_same(archive, open_archive):
    def both(action):
        return [action(each) for each in (archive, single)]

    def step(sql, *params):
        for each in (archive, single):
            each.call("SET client_encoding = LATIN1")  # Citus would convert the workers' text.
            each.call(sql, *params)
            each.call("CALL refresh_metrics(p_jobs => 2)")
            each.call("RESET client_encoding")
        spread, whole = both(everything)
        assert spread == whole, sql
        return len(whole["tweets"])

    def give(*delivery):
        both(lambda each: deliver(each, *delivery))

    with open_archive() as single:
        give("sbg", AUGUST, tweets(range(30), "L'ÉTÉ", AUGUST, user_id=7))
        give("cga", hour(0), [*tweets(range(300), "cga"), *tweets([1], "late", AUGUST), b"torn\n"])
        give("sbg", hour(1), tweets(range(100, 400), "sbg", user_id=8))
        assert step("CALL run_range(p_jobs => 3)") == 430

        old = "SELECT id, as_epoch(id_time(id)), 'old' FROM generate_series(%s, %s) AS id"
        for each in (archive, single):
            each.call("CREATE TABLE public.old (LIKE final_db)")
            each.call(f"INSERT INTO old {old}", tweet_id(390), tweet_id(409))
        assert step("CALL import_table('public.old')") == 440

        give("sbg", hour(1), tweets(range(200, 250), "again", user_id=8))
        assert step("CALL reprocess(%s)", DAY) == 350
        assert step("CALL index_months()") == 350
        assert step("CALL forget_users('{8}')") == 300
        assert step("CALL forget_tweets(%s)", [tweet_id(2, AUGUST)]) == 299
        assert step("CALL retire_month('2020-08-01')") == 270
        assert step("CALL restore_month('2020-08-01')") == 299

        count = ["count", "--from", "2020-08-01", "--to", DAY, "--by", "day", "--word", "été"]
        spread, whole = both(lambda each: each.cli(*count).stdout)
        assert spread == whole
        assert "29" in whole
        both(lambda each: each.cli("extract", each.folder / "all.csv"))
        spread, whole = both(lambda each: (each.folder / "all.csv").read_bytes())
        assert spread == whole


def test_every_form_of_find_tweets_takes_the_same_filters(archive, open_archive):
    query = "SELECT pg_get_function_arguments(oid) FROM pg_proc WHERE proname = 'find_tweets'"
    with open_archive() as single:
        forms = archive.rows(query) + single.rows(query)
    assert len({form.replace("p_to text", "p_to anyelement") for (form,) in forms}) == 1


def test_any_history_ends_like_a_fresh_load(archive):
    archive.call("UPDATE settings SET jobs = 2")
    histories.test_any_history_ends_like_a_fresh_load(archive, seed=0)


def test_stored_rows_are_compared_in_one_pass(archive):
    plans.test_stored_rows_are_compared_in_one_pass(archive, count=300)
