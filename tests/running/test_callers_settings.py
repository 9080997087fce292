"""Results never depend on how the caller's connection is set up."""

from datetime import UTC, datetime, timedelta

import pytest

from support.deliveries import deliver, hour, tweet
from support.outcomes import assert_as_if_freshly_loaded, failure, states

SETTINGS = {
    "times and numbers": "timezone=Pacific/Kiritimati DateStyle=SQL,DMY extra_float_digits=-10",
    "strings": "client_encoding=LATIN1 standard_conforming_strings=off bytea_output=escape",
    "names": "search_path=pg_temp,decoy",
    "isolation": "default_transaction_isolation=serializable",
    "plans": "enable_indexscan=off enable_hashagg=off work_mem=64kB",
}
DECOYS = """
    CREATE SCHEMA decoy;
    CREATE TABLE decoy.final_db (message_id bigint);
    CREATE TABLE decoy.settings (data_dir text);
    CREATE FUNCTION decoy.as_epoch(timestamp) RETURNS bigint RETURN 0;
"""


@pytest.mark.parametrize("settings", SETTINGS.values(), ids=SETTINGS)
def test_rows_and_exports_are_the_same_for_every_caller(archive, settings):
    archive.call(DECOYS)
    environment = {"PGOPTIONS": " ".join(f"-c {setting}" for setting in settings.split())}
    awkward = tweet(1, "東京 é \\ 🗼", latitude=0.1 + 0.2)
    deliver(archive, "sbg", hour(0), [tweet(3), tweet(1), tweet(2, latitude="北")])
    deliver(archive, "cga", hour(23), [awkward], "cga/東京\\/2020_09_11_23.csv")
    archive.psql("CALL geotweets.run_day('2020-09-11')", env=environment)
    assert_as_if_freshly_loaded(archive)

    deliver(archive, "sbg", hour(0), [tweet(3)])
    archive.psql("CALL geotweets.reprocess('2020-09-11')", env=environment)

    assert_as_if_freshly_loaded(archive)
    assert states(archive) == {0: "done", 23: "done"}


@pytest.mark.parametrize("call", ["run_day", "load_hour"])
def test_a_failure_reaches_a_client_whose_encoding_lacks_its_characters(archive, call):
    deliver(archive, "sbg", hour(0), [tweet(1, latitude="北")])
    archive.call("SET client_encoding = 'LATIN1'")

    assert "latitude is not a number" in failure(archive, f"CALL {call}('2020-09-11')")


def test_yesterday_is_a_day_in_utc(archive):
    # Of these two zones, one is on another date than UTC at any time.
    for zone in ("Etc/GMT-14", "Etc/GMT+12"):
        archive.call("SET timezone = %s", zone)
        before = datetime.now(UTC)
        [notice] = archive.call("CALL run_day()")

        yesterdays = {f"{now - timedelta(days=1):%F}" for now in (before, datetime.now(UTC))}
        assert any(f"from {day} 00:00 to {day} 23:00" in notice for day in yesterdays)


def test_a_step_refuses_a_snapshot_that_would_hide_other_hours(archive):
    deliver(archive, "sbg", hour(0), [tweet(1)])
    archive.call("SET default_transaction_isolation = 'repeatable read'")

    assert "needs READ COMMITTED" in failure(archive, "CALL promote_hour('2020-09-11')")
    assert states(archive) == {}


@pytest.mark.slow
def test_the_scheduled_calls_are_quiet_and_leave_the_connection_as_it_was(archive):
    archive.call(
        "INSERT INTO schedule (cron, lookback_days, metrics, role) VALUES ('', 9999, TRUE, '')"
    )
    deliver(archive, "sbg", hour(0), [tweet(1)])
    for routine in ("run_scheduled", "refresh_metrics_after_run", "index_months_after_run"):
        assert archive.call(f"CALL {routine}()") == []
    (archive.data / "sbg/2020_9_11_01.csv.gz").write_bytes(b"no gzip")
    failure(archive, "CALL run_scheduled()")

    assert archive.value("SHOW client_min_messages") == "notice"
    assert states(archive) == {0: "done", 1: "failed"}
    assert archive.value("SELECT count(*) FROM users") == 1
