"""`geotweets schedule`, with real pg_cron jobs where the server has pg_cron."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime, time, timedelta
from types import SimpleNamespace

import psycopg2
import pytest
from psycopg2.errors import InvalidParameterValue

from geotweets.database import Database
from geotweets.errors import GeotweetsError
from geotweets.scheduling import crontab, schedule
from geotweets.scheduling.pg_cron import open_pg_cron
from support.archive import Archive, administer, geotweets, run, wait_until
from support.deliveries import deliver, tweet
from support.released import restore
from support.servers import PASSWORD_ROLE, reachable_folder, throwaway_server

AN_OLD_MONTH = "SET ROLE geotweets_owner; SELECT _ensure_partitions('{1}'); RESET ROLE"


def days_ago(days):
    return datetime.combine(datetime.now(UTC).date() - timedelta(days), time())


def deliver_days(archive, *days):
    for day in days:
        deliver(archive, "sbg", days_ago(day), [tweet(1, f"{day} days ago", at=days_ago(day))])


def texts(archive):
    return [text for (text,) in archive.rows("SELECT tweet_text FROM final_db ORDER BY message_id")]


def from_pg_cron(archive, columns, table="cron.job"):
    with Database(archive.server.dsn()) as db:
        query = f"SELECT {columns} FROM {table} WHERE database = %s ORDER BY 1"
        return db.execute(query, archive.name).fetchall()


def pg_cron_check(archive):
    return json.loads(archive.cli("doctor", "--json", check=False).stdout)[-1]


@pytest.fixture
def with_pg_cron(archive):
    archive.require_extension("pg_cron")
    return archive


@contextmanager
def archive_with_background_workers():
    """pg_cron's other mode, in which it does not log in."""
    settings = {"cron.use_background_workers": "on"}
    with throwaway_server(**settings) as server, reachable_folder() as folder:
        archive = Archive(server, "postgres", folder)
        archive.cli("install", "--data-dir", archive.data, "--output-dir", archive.output)
        yield archive


@pytest.fixture(scope="module")
def one_minute(server, open_archive):
    """Everything that waits for pg_cron's next minute, so that it waits only once."""
    with ExitStack() as cleanup, ThreadPoolExecutor() as pool:
        sound, failing, tried, locked_out = (cleanup.enter_context(open_archive()) for _ in "1234")
        sound.require_extension("pg_cron")
        in_background = cleanup.enter_context(archive_with_background_workers())
        for archive in (sound, in_background):
            deliver_days(archive, 20, 13, 2, -1)
            archive.call("ALTER TABLE _hours ADD backend integer DEFAULT pg_backend_pid()")
        deliver_days(failing, 2)
        (failing.data / f"sbg/{days_ago(3):%Y_%m_%d_%H}.csv.gz").write_bytes(b"no gzip")
        scheduled = (sound, in_background, failing)
        for archive in scheduled:
            archive.call(AN_OLD_MONTH)
            afterwards = ["--metrics", "--index"]
            archive.cli("schedule", "--cron", "* * * * *", "--jobs", 2, *afterwards, "--no-trial")
            cleanup.callback(archive.cli, "schedule", "--off")
        administer(server, f"CREATE ROLE locked LOGIN IN ROLE geotweets_operator, {PASSWORD_ROLE}")
        cleanup.callback(administer, server, "DROP ROLE locked")

        trial = pool.submit(tried.cli, "schedule")
        refusal = locked_out.cli("schedule", "--role", "locked", check=False)
        trial.result()
        ended = "(SELECT * FROM cron.job_run_details WHERE status IN ('succeeded', 'failed')) AS r"
        wait_until(
            lambda: all(len(from_pg_cron(a, "DISTINCT jobid", ended)) == 3 for a in scheduled),
            seconds=120,
        )
        yield SimpleNamespace(
            sound=sound,
            in_background=in_background,
            failing=failing,
            tried=tried,
            locked_out=locked_out,
            refusal=refusal,
        )


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["sound", "in_background"])
def test_one_job_loads_the_lookback_as_an_operator_and_with_runners(one_minute, mode):
    archive = getattr(one_minute, mode)
    by_runners = "SELECT who, backend <> pid FROM _hours JOIN history USING (hour)"
    assert archive.rows(by_runners) == [("geotweets_cron", True)] * 2
    assert texts(archive) == ["13 days ago", "2 days ago"]
    assert archive.value("SELECT sum(tweets) FROM hourly_counts") == 2
    users = from_pg_cron(archive, "DISTINCT username", "cron.job_run_details")
    assert users == [("geotweets_cron",)]
    check = pg_cron_check(archive)
    assert check["ok"], check["detail"]
    assert archive.rows("SELECT * FROM history WHERE action = 'call'") == []
    assert archive.value("SELECT status() ->> 'last_good_run'")
    [(detail,)] = archive.rows("SELECT detail FROM history WHERE action = 'schedule'")
    assert '"* * * * *"' in detail


@pytest.mark.slow
def test_a_failure_shows_with_its_cause_and_does_not_stop_the_metrics(one_minute):
    archive = one_minute.failing
    runs = from_pg_cron(archive, "status, return_message", "cron.job_run_details")
    failures = [message for status, message in runs if status == "failed"]
    assert failures
    assert all(".csv.gz: its name says gzip" in message for message in failures), failures
    assert archive.value("SELECT sum(tweets) FROM hourly_counts") == 1
    assert archive.value("SELECT _unindexed_months()") == []
    assert ".csv.gz: its name says gzip" in pg_cron_check(archive)["detail"]
    calls = "SELECT DISTINCT who, state FROM history WHERE action = 'call'"
    assert archive.rows(calls) == [("geotweets_cron", "failed")]


@pytest.mark.slow
def test_after_its_trial_the_default_is_one_daily_job(one_minute):
    assert from_pg_cron(one_minute.tried, "schedule, command") == [
        ("0 6 * * *", "CALL geotweets.run_scheduled()")
    ]


@pytest.mark.slow
def test_a_role_that_pg_cron_cannot_log_in_as_gets_no_job(one_minute):
    assert one_minute.refusal.returncode == 3
    assert ":locked:PASSWORD into ~/.pgpass" in one_minute.refusal.stderr
    assert from_pg_cron(one_minute.locked_out, "jobid") == []
    assert one_minute.locked_out.rows("TABLE schedule") == []


def test_each_copy_replaces_and_removes_only_its_own_jobs(with_pg_cron):
    archive = with_pg_cron
    output = archive.folder / "second"
    archive.cli("--schema", "order", "install", "--data-dir", archive.data, "--output-dir", output)
    archive.cli("--schema", "order", "schedule", "--cron", "0 0 29 2 *", "--no-trial")
    archive.cli("schedule", "--jobs", 3, "--metrics", "--no-trial")
    archive.cli("schedule", "--cron", "5 4 * * *", "--no-trial")
    sites_own = "'mine', '0 0 1 1 *', 'CALL geotweets.run_range()'"
    administer(archive.server, f"SELECT cron.schedule_in_database({sites_own}, '{archive.name}')")
    archive.cli("install")
    assert from_pg_cron(archive, "schedule") == [("0 0 1 1 *",), ("0 0 29 2 *",), ("5 4 * * *",)]
    assert "at '5 4 * * *'" in archive.cli("status").stdout

    archive.cli("schedule", "--off")
    assert from_pg_cron(archive, "schedule") == [("0 0 1 1 *",), ("0 0 29 2 *",)]
    archive.cli("--schema", "order", "uninstall")
    assert from_pg_cron(archive, "jobname") == [("mine",)]


def test_a_schedule_of_the_first_release_goes_on_with_one_loading_job(uninstalled):
    uninstalled.require_extension("pg_cron")
    archive = restore(uninstalled, "8a50995-in_use")
    with Database(archive.dsn) as db, open_pg_cron(db, lambda: archive.dsn) as pg_cron:
        schedule.prepare_role(db, schedule.DEFAULT_ROLE)
        pg_cron.create_extension()
        pg_cron.replace_jobs(db.rows("SELECT * FROM cron_jobs()"))
    assert len(from_pg_cron(archive, "jobid")) == 3

    archive.cli("install")

    assert from_pg_cron(archive, "command, schedule") == [
        ("CALL geotweets.refresh_metrics_after_run()", "30 5 * * *"),
        ("CALL geotweets.run_scheduled()", "30 5 * * *"),
    ]
    assert pg_cron_check(archive)["ok"]
    assert "on 2 connections" in archive.cli("status").stdout
    deliver_days(archive, 2)
    archive.connect(schedule.DEFAULT_ROLE).cursor().execute("CALL geotweets.run_scheduled()")
    assert texts(archive)[-1] == "2 days ago"
    archive.cli("schedule", "--off")
    assert from_pg_cron(archive, "jobid") == []


def test_a_job_never_runs_as_a_superuser_or_a_mere_reader(with_pg_cron, new_role):
    reasons = {"postgres": "can run any program", new_role("geotweets_reader"): "There is no role"}
    for role, reason in reasons.items():
        assert reason in with_pg_cron.cli("schedule", "--role", role, check=False).stderr


def test_doctor_misses_the_jobs_of_a_schedule_as_after_a_restore(archive):
    archive.call("INSERT INTO schedule VALUES ('0 6 * * *', 14, 1, FALSE, 'geotweets_cron')")
    assert "`geotweets schedule`" in pg_cron_check(archive)["fix"]


def test_the_settings_of_a_newer_pg_cron_are_heeded(with_pg_cron):
    """Debian 12's pg_cron has neither, so its settings are amended after they are read."""
    with_pg_cron.cli("schedule", "--cron", "0 0 29 2 *", "--no-trial")
    with Database(with_pg_cron.dsn) as db, open_pg_cron(db, lambda: with_pg_cron.dsn) as pg_cron:
        pg_cron.settings["cron.timezone"] = "Asia/Tokyo"
        assert "Asia/Tokyo, but was scheduled in UTC" in schedule.check(db, pg_cron)[0]
        pg_cron.settings["cron.launch_active_jobs"] = "off"
        with pytest.raises(GeotweetsError, match="runs no job"):
            schedule.check(db, pg_cron)


def test_the_jobs_role_has_no_time_limit_and_only_the_catalog_on_its_path(with_pg_cron):
    with_pg_cron.call(f"ALTER DATABASE {with_pg_cron.name} SET statement_timeout = '1min'")
    with_pg_cron.cli("schedule", "--cron", "0 0 29 2 *", "--no-trial")
    job = with_pg_cron.connect("geotweets_cron").cursor()
    job.execute("SELECT current_setting('statement_timeout'), current_schemas(FALSE)::text")
    assert job.fetchall() == [("0", "{pg_catalog}")]


def test_a_job_that_is_left_over_loads_nothing(archive):
    with pytest.raises(psycopg2.Error, match="nothing is scheduled"):
        archive.call("CALL run_scheduled()")


@pytest.mark.slow
def test_the_crontab_line_does_the_same_job_and_holds_no_password(archive, new_role, tmp_path):
    deliver_days(archive, 9, 2, -1)
    archive.call(AN_OLD_MONTH)
    (archive.data / f"sbg/{days_ago(3):%Y_%m_%d_%H}.csv.gz").write_bytes(b"no gzip")
    role = new_role("geotweets_operator", password="hunter2")
    dsn = f"{archive.server.dsn(archive.name, role)} password=hunter2"
    printed = geotweets(
        "--dsn", dsn, "schedule", "--crontab", "--lookback", 5, "--metrics", "--index"
    )
    assert "hunter2" not in printed.stdout + printed.stderr

    pgpass = tmp_path / "pgpass"
    pgpass.write_text("*:*:*:*:hunter2")
    pgpass.chmod(0o600)
    command = printed.stdout.removeprefix("0 6 * * * ")
    job = run(["/bin/sh", "-c", command], check=False, env={"PGPASSFILE": pgpass}, cwd="/")
    assert job.returncode == 1, job.stderr
    assert texts(archive) == ["2 days ago"]
    assert archive.value("SELECT _unindexed_months()") == []
    assert archive.value("SELECT sum(tweets) FROM hourly_counts") == 1


def test_a_crontab_line_needs_a_role_that_may_load(archive, new_role):
    command = ["--dsn", archive.server.dsn(archive.name, new_role("geotweets_reader")), "schedule"]
    assert "may not load" in geotweets(*command, "--crontab", check=False).stderr
    operator = new_role("geotweets_operator")
    assert f"user={operator}" in geotweets(*command, "--crontab", "--role", operator).stdout


def test_without_pg_cron_it_says_how_to_enable_it(archive):
    if archive.rows("SELECT FROM pg_settings WHERE name = 'cron.host'"):
        pytest.skip("this server has pg_cron")
    refused = archive.cli("schedule", "--cron", "@daily", check=False)
    assert refused.returncode == 1
    assert "shared_preload_libraries" in refused.stderr
    assert refused.stdout.startswith("0 0 * * * ")
    assert archive.rows("TABLE schedule") == []


def test_words_stay_words_in_a_crontab():
    assert crontab.line("0 6 * * *", ["a b", "5%;x"]) == r"0 6 * * * 'a b' '5\%;x'"


def test_a_valid_expression_stays(archive):
    for valid in ["0 6 * * *", "*/15 0-6,22 1-31/2 jan-mar mon-fri", "0 0 * * 7"]:
        assert archive.value("SELECT _checked_cron(%s)", valid) == valid


def test_an_invalid_expression_is_refused(archive):
    wrong_forms = ["5 seconds", "0 6 * * * rm", "@reboot"]
    wrong_values = ["60 * * * *", "0 6-2 * * *", "*/0 * * * *", "5/2 * * * *", "0 6 * * ;"]
    for invalid in wrong_forms + wrong_values:
        with pytest.raises(InvalidParameterValue, match=r"five fields|is no"):
            archive.value("SELECT _checked_cron(%s)", invalid)
    refused = archive.cli("schedule", "--cron", "0 24 * * *", check=False)
    assert refused.returncode == 2 and "'24' is no hour" in refused.stderr
