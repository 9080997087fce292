"""An archive that the first release stored upgrades whole."""

import json
import re
import sys

import pytest

from support import outcomes
from support.archive import run
from support.deliveries import deliver, hour, tweet_id, tweets
from support.released import SITE_ROLE, SITE_VIEWS, contents, definitions, restore, site_views

KEPT = [
    *("final_db", "tweets", "file_log", "hour_status", "rejects", "schedule"),
    *("users", "hourly_counts", "place_weekly", "metrics_status"),
    *(f"trace({tweet_id(2)})", "public.english", "public.troubles"),
    "(SELECT hour, tweets, sbg, cga, overlap FROM hourly_coverage()) AS coverage",
    "(SELECT export_format, max_bad_percent, output_dir FROM settings) AS settings",
]


@pytest.fixture
def stored(uninstalled):
    return restore(uninstalled, "8a50995-in_use")


def without_quoted_ids(before):
    """The held hour's error loses what it quoted of a record, and nothing else changes."""
    columns, hours = before["hour_status"]
    scrubbed = [(re.sub(r", such as \d+", "", each),) for (each,) in hours]
    assert scrubbed != hours
    return before | {"hour_status": (columns, scrubbed)}


def test_everything_is_still_there(stored):
    before, exports = contents(stored, KEPT), outcomes.exports(stored)
    assert all(rows for _, rows in before.values())

    said = stored.cli("install").stdout
    assert "Upgraded 0.1.0 to" in said
    assert "put a file named .keep" in said

    assert contents(stored, KEPT, like=before) == without_quoted_ids(before)
    assert exports.items() <= outcomes.exports(stored).items()
    assert stored.value("SELECT indisvalid FROM pg_index WHERE indexrelid = 'by_user'::regclass")


def test_until_install_has_run_everything_asks_for_it(stored):
    for command in ("status", "backfill", "doctor"):
        refused = stored.cli(command, check=False)
        assert "a superuser runs `geotweets install`" in refused.stdout + refused.stderr
    # The command that the first release saved now starts this release's feeder.
    feeder = [sys.executable, "-I", "-m", "geotweets.feeder", "--expect", "0.1.0", "list"]
    assert "run `geotweets install`" in run(feeder, check=False).stderr


def test_the_schema_is_that_of_a_first_install(stored, archive):
    stored.cli("install")
    assert definitions(stored) == definitions(archive)


def test_the_sites_grants_hold(stored):
    stored.cli("install")
    may = "SELECT bool_and(has_function_privilege(%s, oid, %s)) FROM pg_proc WHERE proname = %s"
    assert stored.value(may, SITE_ROLE, "EXECUTE WITH GRANT OPTION", "run_day") is True
    assert stored.value(may, SITE_ROLE, "EXECUTE", "find_tweets") is True
    assert stored.value(may, SITE_ROLE, "EXECUTE", "run_range") is False
    stored.call(f"SET ROLE {SITE_ROLE}")
    assert {client for _, client in stored.rows("TABLE public.english")} == {"Example"}


def test_the_forwarders_of_an_earlier_upgrade_go(uninstalled, archive):
    stored = restore(uninstalled, "6d26181-upgraded")
    before, views = contents(stored, KEPT + SITE_VIEWS), site_views(stored)
    assert "_find_tweets_old_" in stored.value("SELECT pg_get_viewdef('public.found')")

    stored.cli("install")

    assert "FROM find_tweets(" in stored.value("SELECT pg_get_viewdef('public.found')")
    assert contents(stored, before, like=before) == without_quoted_ids(before)
    assert site_views(stored) == views
    assert definitions(stored) == definitions(archive)


@pytest.mark.parametrize("name", ["8a50995-in_use", "6d26181-upgraded"])
def test_work_goes_on_where_it_was(uninstalled, name):
    stored = restore(uninstalled, name)
    stored.cli("install")
    found = json.loads(stored.cli("backfill", "--json", check=False).stdout)
    assert found["hours"] == {"done": 0, "partial": 0, "failed": 1, "held": 1}

    deliver(stored, "sbg", hour(2), tweets([8, 9], at=hour(2)))
    deliver(stored, "sbg", hour(4), tweets([1], at=hour(4)))
    stored.cli("backfill")
    stored.call("CALL refresh_metrics()")
    assert stored.rows("SELECT * FROM verify()") == []
    tweets_in_all = stored.value("SELECT count(*) FROM final_db")
    assert stored.value("SELECT sum(tweets) FROM hourly_counts") == tweets_in_all
    assert stored.value("SELECT sum(tweets) FROM users") == tweets_in_all


def test_merging_again_gives_the_same_rows_and_export_bytes(stored):
    rows, exports = stored.rows("TABLE final_db ORDER BY 1"), outcomes.exports(stored)
    stored.cli("install")
    for number in (0, 1, 3, 600):
        (stored.output / f"{hour(number):%Y_%m_%d_%H}.csv").unlink()
        stored.call("CALL reprocess_hour(%s)", hour(number))
    assert stored.rows("TABLE final_db ORDER BY 1") == rows
    assert exports.items() <= outcomes.exports(stored).items()


def test_a_view_on_a_routine_that_is_gone_is_named_and_nothing_changes(stored):
    stored.call("CREATE VIEW public.labels AS SELECT hour_label(hour) FROM hour_status")
    refused = stored.cli("install", check=False)
    assert "view public.labels depends on function hour_label(" in refused.stderr
    assert stored.value("SELECT version FROM settings") == "0.1.0"
    assert stored.rows("TABLE public.labels")


def test_an_uninstalled_archive_upgrades_too(stored):
    rows = stored.rows("TABLE final_db ORDER BY 1")
    stored.call("DROP VIEW public.english, public.troubles")
    stored.cli("uninstall")
    stored.cli("install")
    assert stored.rows("TABLE final_db ORDER BY 1") == rows
    assert len(stored.rows("SELECT * FROM trace(%s)", tweet_id(2))) == 2
