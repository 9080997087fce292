"""A monitor with only the reader's role learns of every run that went wrong, or never came."""

import json
import shutil
from datetime import UTC, datetime, timedelta

import psycopg2
import pytest
from prometheus_client.parser import text_string_to_metric_families

from geotweets.database import Database
from geotweets.installer import InstallOptions, install
from support.archive import CHECKOUT, Archive, geotweets, wait_until
from support.deliveries import DAY, deliver, hour, tweet, tweet_id
from support.interference import Call, halted_before_logging
from support.outcomes import RUN_DAY
from support.servers import give_to_server, throwaway_server

CALLS = "SELECT state, detail FROM history WHERE action = 'call' ORDER BY entry"
INTERRUPTED = ("interrupted", "its connection or the server ended")


class Monitor:
    def __init__(self, archive, role):
        self._cursor = archive.connect(role).cursor()
        self._dsn = archive.server.dsn(archive.name, role)

    def rows(self, sql):
        self._cursor.execute(sql)
        return self._cursor.fetchall()

    def alerts(self):
        found = self.rows("SELECT code, message, fix FROM alerts()")
        return {code: (message, fix) for code, message, fix in found}

    def status(self, *options):
        return geotweets("--dsn", self._dsn, "status", *options, check=False)


@pytest.fixture
def monitor(archive, new_role):
    for number in range(3):
        deliver(archive, "sbg", hour(number), [tweet(number + 1, at=hour(number))])
    return Monitor(archive, new_role("geotweets_reader"))


def error_of(archive, statement):
    with pytest.raises(psycopg2.Error) as raised:
        archive.call(statement)
    return raised.value


@pytest.mark.slow
def test_a_refused_run_is_an_alert_until_one_succeeds(archive, monitor):
    (archive.output / ".geotweets-owner").write_text("another\nthe old primary\n")
    error = error_of(archive, RUN_DAY)
    message, hint = error.diag.message_primary, error.diag.message_hint
    assert error.pgcode == "GT004" and "the old primary" in message and "take_over" in hint

    alerts = monitor.alerts()
    assert alerts["export_folder"] == (message, hint)
    assert alerts["failed_run"][0].endswith(f"failed: {message}")
    assert alerts["failed_run"][1] == f"{hint} Then repeat the run. Finished work stays."
    shown = monitor.status("--check").stdout
    assert shown.count("take_over_exports") == 1 and "As for export_folder. Then repeat" in shown

    archive.call("CALL take_over_exports()")
    assert {"failed_run", "export_folder"} & monitor.alerts().keys() == {"failed_run"}
    archive.call(RUN_DAY)
    assert monitor.alerts().keys() == {"stale"}
    assert monitor.rows(CALLS) == [("failed", message)]


@pytest.mark.slow
def test_a_good_run_of_another_day_does_not_hide_a_failed_night(archive, monitor):
    def deliver_days_ago(days):
        at = archive.value("SELECT _days_ago(%s)::timestamp", days)
        deliver(archive, "sbg", at, [tweet(1, at=at)])
        return at.date()

    night = deliver_days_ago(2)
    deliver_days_ago(-1)  # No run could have loaded it yet.
    (archive.output / ".geotweets-owner").write_text("another\nthe old primary\n")
    error_of(archive, "CALL run_range()")
    archive.call("CALL take_over_exports()")
    archive.call(RUN_DAY)
    assert monitor.alerts()["failed_run"][0].endswith("an earlier run failed to load: 1")

    archive.call("CALL run_day(%s)", night)
    assert "failed_run" not in monitor.alerts()
    deliver(archive, "cga", night, [])  # A late file is the next night's work.
    assert "failed_run" not in monitor.alerts()


@pytest.mark.slow
@pytest.mark.parametrize("jobs", [1, 2])
def test_a_cancel_is_recorded_though_its_connection_stays(archive, monitor, jobs):
    with halted_before_logging(archive, hour(0)):
        call = Call(archive, f"CALL run_day('{DAY}', {jobs})")
        wait_until(lambda: archive.value("SELECT count(*) FROM _blockers()"))
        assert "failed_run" not in monitor.alerts() and monitor.rows(CALLS) == []
        call.connection.cancel()
        assert call.error().pgcode == "57014"
    assert "canceling statement" in monitor.alerts()["failed_run"][0]
    assert monitor.rows("SELECT status() -> 'calls'") == [([],)]


def test_a_killed_run_is_an_alert_even_once_its_pid_is_anothers(archive, monitor):
    with halted_before_logging(archive, hour(0)):
        call = Call(archive, f"CALL run_day('{DAY}', 1)").wait_until_blocked()
        archive.call("SELECT pg_terminate_backend(%s, 60000)", call.pid)
        assert "was interrupted" in monitor.alerts()["failed_run"][0]

        busy = Call(archive, "LOCK TABLE _hours; SELECT").wait_until_blocked()
        archive.call("UPDATE _runs SET pid = %s", busy.pid)
        assert monitor.rows(CALLS) == [INTERRUPTED]


def test_a_run_that_could_not_say_so_is_over_once_its_statement_is(archive, monitor):
    archive.call("SELECT _open_job('run', 1)")
    assert monitor.rows(CALLS) == [INTERRUPTED]


def test_no_value_of_a_tweet_is_kept_with_a_runs_error(archive, monitor):
    deliver(archive, "cga", hour(0), [tweet(9, latitude="secret")])
    assert error_of(archive, RUN_DAY).pgcode == "GT001"
    archive.call("""
        CREATE FUNCTION public.quote() RETURNS trigger LANGUAGE plpgsql
        AS $$BEGIN RAISE 'secret' USING ERRCODE = '22P02', HINT = 'secret', DETAIL = 'more'; END$$;
        CREATE TRIGGER quote BEFORE INSERT ON _used_feeds EXECUTE FUNCTION public.quote()
    """)
    said = error_of(archive, RUN_DAY).diag
    assert (said.sqlstate, said.message_primary, said.message_hint, said.message_detail) == (
        *("22P02", "secret", "secret", "more"),
    )
    [(_, first), (_, second)] = monitor.rows(CALLS)
    assert first == "hours that it left unfinished: 1" and "SQLSTATE 22P02" in second
    assert "secret" not in str(archive.rows("TABLE _runs"))


@pytest.mark.slow
def test_a_standby_tells_what_was_logged_and_after_a_failover_the_rest(folder):
    def codes():
        found = json.loads(archive.cli("status", "--check", "--json", check=False).stdout)
        return {alert["code"] for alert in found["alert_details"]} - {"stale"}

    with throwaway_server() as server:
        archive = Archive(server, "postgres", folder)
        deliver(archive, "sbg", hour(0), [tweet(1)])
        archive.cli("install", "--data-dir", archive.data, "--output-dir", archive.output)
        archive.call("INSERT INTO schedule VALUES ('0 6 * * *', 1, 1, FALSE, 'someone')")
        archive.call("UPDATE schedule SET since = now() - interval '2 days'")
        shutil.move(archive.data, folder / "away")
        error_of(archive, RUN_DAY)
        shutil.move(folder / "away", archive.data)
        with halted_before_logging(archive, hour(0)):
            Call(archive, RUN_DAY).wait_until_blocked()
            server.stop("immediate")
        archive.disconnect()
        (server.data_dir / "standby.signal").touch()
        give_to_server(server, server.data_dir / "standby.signal")
        server.start()

        assert codes() == {"overdue_run"}
        assert [state for state, _ in archive.rows(CALLS)] == ["failed"]
        gauges = archive.cli("status", "--prometheus").stdout
        assert "geotweets_hours" in gauges and "overdue_run" in gauges
        assert "low_disk" not in gauges  # A 0 would say that the disks were looked at.

        archive.call("SELECT pg_promote()")
        assert codes() == {"overdue_run", "failed_run", "export_folder", "old_pending_hours"}
        assert archive.rows(CALLS)[1:] == [INTERRUPTED]


@pytest.mark.slow
def test_only_a_scheduled_run_ends_an_overdue_one(archive, monitor):
    archive.call("INSERT INTO schedule VALUES ('0 6 * * *', 1, 1, FALSE, 'someone')")
    assert "overdue_run" not in monitor.alerts()
    archive.call("UPDATE schedule SET since = '2020-01-01 12:00Z', time_zone = 'Asia/Tokyo'")
    archive.call(RUN_DAY)
    assert "2020-01-01 21:00 UTC" in monitor.alerts()["overdue_run"][0]
    archive.call("CALL run_scheduled()")
    assert "overdue_run" not in monitor.alerts()


def test_when_a_cron_expression_is_next_due(archive):
    for cron, zone, after, due in [
        ("0 6 * * *", "UTC", "2020-09-11 05:59", "2020-09-11 06:00"),
        ("0 6 * * *", "UTC", "2020-09-11 06:00", "2020-09-12 06:00"),
        ("30 */6 * * *", "UTC", "2020-09-11 06:31", "2020-09-11 12:30"),
        ("5,10-50/20 1 * * *", "UTC", "2020-09-11 01:11", "2020-09-11 01:30"),
        ("0 0 * * 7", "UTC", "2020-09-11 00:00", "2020-09-13 00:00"),
        ("0 0 * * sun", "UTC", "2020-09-11 00:00", "2020-09-13 00:00"),
        ("0 0 * * mon-fri", "UTC", "2020-09-11 00:00", "2020-09-14 00:00"),
        ("0 0 20 * tue", "UTC", "2020-09-11 00:00", "2020-09-15 00:00"),
        ("0 0 */5 * tue", "UTC", "2020-09-11 00:00", "2020-10-06 00:00"),
        ("0 0 29 feb *", "UTC", "2020-09-11 00:00", "2024-02-29 00:00"),
        ("0 0 30 feb *", "UTC", "2020-09-11 00:00", None),
        ("0 6 * * *", "CET", "2020-09-11 00:00", "2020-09-11 04:00"),
        ("30 2 * * *", "Europe/Vienna", "2020-03-28 01:31", "2020-03-30 00:30"),
        ("30 2 * * *", "Europe/Vienna", "2020-10-25 00:31", "2020-10-26 01:30"),
    ]:
        found = "SELECT _minute_label(_next_due(%s, %s, %s)), current_setting('timezone')"
        [(before,)] = archive.rows("SHOW timezone")
        assert archive.rows(found, cron, zone, f"{after}Z") == [(due, before)], cron


@pytest.mark.slow
def test_a_backfill_shows_its_progress_and_its_blocker_and_no_advice(archive, monitor):
    assert "geotweets backfill" in monitor.status().stdout
    with halted_before_logging(archive, hour(2)):
        call = Call(archive, "CALL run_range(p_jobs => 1)").wait_until_blocked()
        [blocker] = archive.value("SELECT pg_blocking_pids(%s)", call.pid)
        shown = monitor.status().stdout
    assert call.error() is None
    assert f"run by postgres (pid {call.pid}) since" in shown
    assert "2 of 3 hours, about " in shown and " min left" in shown
    assert f"pid {call.pid} for a lock of pid {blocker} (postgres, idle in transaction" in shown
    assert "backfill" not in shown


@pytest.mark.slow
@pytest.mark.one_server("Citus takes the lock on its workers too")
def test_status_answers_while_final_db_is_locked(archive, monitor):
    archive.call(RUN_DAY)
    deliver(archive, "sbg", hour(3), [tweet(7)])
    holder = archive.connect()
    holder.cursor().execute("BEGIN; LOCK TABLE final_db")
    call = Call(archive, RUN_DAY).wait_until_blocked()
    monitor.rows("SET lock_timeout = '5s'; SELECT")
    [(waiting,)] = monitor.rows("SELECT status() -> 'waiting'")
    assert [(w["pid"], w["blocker_pid"]) for w in waiting] == [(call.pid, holder.info.backend_pid)]
    assert monitor.alerts().keys() == {"stale", "locked"}


@pytest.mark.slow
def test_one_kind_of_alert_can_be_ignored(archive, monitor):
    checked = monitor.status("--check", "--json", "--ignore", "stale")
    found = json.loads(checked.stdout)
    assert checked.returncode == 1 and len(found["alerts"]) == 1
    assert [alert["code"] for alert in found["alert_details"]] == ["old_pending_hours"]
    quiet = monitor.status("--check", "--ignore", "stale", "--ignore", "old_pending_hours")
    assert quiet.returncode == 0 and quiet.stdout.startswith("OK")
    refused = monitor.status("--check", "--ignore", "stael")
    assert refused.returncode == 2 and "stale_feed" in refused.stderr


@pytest.mark.slow
def test_prometheus_reads_the_metrics(archive, monitor):
    archive.call(RUN_DAY)
    [(ended,)] = archive.rows("SELECT ended_at FROM _runs")
    deliver(archive, "sbg", hour(3), [tweet(7)])
    archive.call("SELECT _ask_to_forget('{1}', NULL)")
    shown = monitor.status("--prometheus")
    assert shown.returncode == 0, shown.stderr

    found = {
        (sample.name.removeprefix("geotweets_"), *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(shown.stdout)
        for sample in family.samples
        if (sample.labels.pop("database"), sample.labels.pop("schema"))
        == (archive.name, "geotweets")
    }
    assert (found["alerts", "stale", "critical"], found["alerts", "rejects", "warning"]) == (1, 0)
    assert [found["hours", state] for state in ("done", "failed", "pending")] == [3, 0, 1]
    newest = datetime(2020, 9, 11, 2, tzinfo=UTC).timestamp()
    assert found["newest_hour_timestamp_seconds", "sbg"] == newest
    assert ("newest_hour_timestamp_seconds", "cga") not in found
    assert found[("last_good_run_timestamp_seconds",)] == ended.timestamp()
    assert found[("oldest_open_erasure_timestamp_seconds",)] > ended.timestamp()
    assert found[("recent_gap_hours",)] == 0
    assert found["disk_free_bytes", "exports"] > 0


@pytest.mark.slow
def test_history_has_installs_and_settings_but_no_folder(archive, monitor, new_role):
    operator = new_role("geotweets_operator")
    for _ in range(2):
        archive.connect(operator).cursor().execute("UPDATE settings SET max_bad_percent = 2.5")
    moved = shutil.copytree(archive.data, archive.folder / "private")
    archive.cli("install", "--data-dir", moved, "--max-rows", 5)
    version = archive.value("SELECT version FROM settings")
    archive.call("UPDATE settings SET version = '0.1.9'")
    archive.cli("install")

    entries = monitor.rows("SELECT who, action, detail FROM history ORDER BY entry")
    assert entries[0][1:] == ("install", f"version {version}")
    assert entries[-3:] == [
        (operator, "settings", "max_bad_percent from 5 to 2.5"),
        ("postgres", "install", f"version {version}; data_dir changed, max_rows from none to 5"),
        ("postgres", "upgrade", f"version 0.1.9 to {version}"),
    ]


def test_the_manual_explains_every_code(archive):
    runbook = (CHECKOUT / "docs/runbook.md").read_text(encoding="utf-8")
    codes = [code for (code,) in archive.rows("SELECT code FROM _alert_kinds()")]
    assert codes and [code for code in codes if f"`{code}`" not in runbook] == []


@pytest.mark.slow
def test_a_run_that_left_forgotten_tweets_in_another_schema_is_not_mended(archive, monitor):
    with Database(archive.dsn, "v2") as db:
        install(db, InstallOptions(archive.data, archive.folder / "v2"))
    archive.call("SELECT _ask_to_forget(%s, NULL)", [tweet_id(1)])
    assert "has not forgotten" in str(error_of(archive, RUN_DAY))
    assert "failed_run" in monitor.alerts()


def test_an_hour_that_a_run_has_yet_to_load_is_no_recent_gap(archive, monitor):
    noon = archive.value("SELECT _days_ago(2) + time '12:00'")
    for at in (noon - timedelta(hours=2), noon + timedelta(hours=1)):
        deliver(archive, "sbg", at, [tweet(1, at=at)])
    archive.call("CALL run_range(%s)", noon.date())
    deliver(archive, "sbg", noon, [tweet(1, at=noon)])
    assert ": 2, the first" in monitor.alerts()["recent_gaps"][0]
    with halted_before_logging(archive, noon):
        call = Call(archive, f"CALL run_day('{noon:%F}')").wait_until_blocked()
        assert ": 1, the first" in monitor.alerts()["recent_gaps"][0]
    assert call.error() is None
