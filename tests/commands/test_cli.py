"""The commands that load, as an operator or a cron job uses them."""

import json
import os
import pty
import signal
import subprocess
import sys
from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta

import pytest

from geotweets.cli import COMMANDS
from support.archive import CASES, COMMAND, geotweets, run, wait_until
from support.interference import hear_ctrl_c

CGA_HEADER = "tweet_id,time,lat,lon,tweet_text\r\n"


@pytest.fixture
def delivered(archive):
    """Three hours on 2020-09-11 and one on 2020-10-08, not loaded yet."""
    archive.deliver_case("plain-hours")
    return archive


def as_json(archive, *args, check=True):
    return json.loads(archive.cli(*args, "--json", check=check).stdout)


def write_cga(archive, hour, *ids):
    """With serial ids, which need a time before November 2010."""
    rows = [f"{message_id},2010-09-11 00:10:00,1,2,hello\r\n" for message_id in ids]
    (archive.data / f"cga/{hour}.csv").write_text(CGA_HEADER + "".join(rows))


def ids(archive):
    return [row[0] for row in archive.rows("SELECT message_id FROM final_db ORDER BY 1")]


def test_run_day_loads_one_day_and_closes_with_a_table(delivered):
    done = delivered.cli("run-day", "2020-09-11")
    headline, names, counts = done.stdout.splitlines()
    table = dict(zip(names.split(), map(int, counts.split()), strict=True))
    assert headline.startswith("3 hours done")
    assert table["read"] == table["kept"] + table["duplicate"] + table["rejected"]
    assert table["added"] == len(ids(delivered))
    assert done.stderr.count(" done: ") == 3
    assert delivered.cli("run-day", "2020-09-11").stdout == "No hour to merge.\n"


def test_run_day_defaults_to_yesterday_in_utc(archive):
    def yesterday():
        return datetime.now(UTC).date() - timedelta(days=1)

    before = yesterday()
    for day in (before + timedelta(days=offset) for offset in (-1, 0, 1)):
        write_cga(archive, f"{day:%Y_%m_%d}_00", day.toordinal())
    archive.cli("run-day", env={"TZ": "Pacific/Kiritimati", "PGTZ": "Pacific/Kiritimati"})
    assert ids(archive) in ([before.toordinal()], [yesterday().toordinal()])


@pytest.mark.slow
@pytest.mark.parametrize("jobs", [1, 3])
def test_backfill_counts_each_hour_once(delivered, jobs):
    expected = json.loads((CASES / "plain-hours/expected.json").read_text())
    result = as_json(delivered, "backfill", "--jobs", jobs)
    assert result["hours"] == {"done": 4, "partial": 0, "failed": 0, "held": 0}
    assert result["added"] == len(expected["final_db"]) == len(ids(delivered))
    assert result["error"] is None


def test_backfill_keeps_to_its_range(delivered):
    assert as_json(delivered, "backfill", "--from", "2020-09-12")["hours"]["done"] == 1
    assert as_json(delivered, "backfill", "--to", "2020-09-11")["hours"]["done"] == 3


def test_a_dry_run_lists_hours_and_bytes_and_loads_nothing(delivered):
    result = as_json(delivered, "backfill", "--dry-run")
    assert result["hours"] == 4
    assert result["bytes"] == sum(path.stat().st_size for path in delivered.data.glob("*/*"))
    assert "3 hours pending" in delivered.cli("run-day", "2020-09-11", "--dry-run").stdout
    assert not delivered.rows("TABLE hour_status")


def test_a_day_without_files_says_so_once(delivered):
    done = delivered.cli("run-day", "2019-01-01", "--jobs", 3)
    assert done.stderr.lower().count("no files") == 1


def test_a_failed_hour_exits_with_1_until_its_file_is_accepted(archive):
    archive.deliver_case("gzip-truncated")
    failed = archive.cli("backfill", "--jobs", 2, "--json", check=False)
    [hour] = json.loads(failed.stdout)["unfinished"]
    assert failed.returncode == 1
    assert (hour["hour"], hour["state"]) == ("2020-09-11T00:00:00", "failed")
    assert "sbg/2020_9_11_00.csv.gz" in hour["error"]
    assert "Error: 1 hour is unfinished" in failed.stderr

    assert "2020_9_11_00" in archive.cli("accept-file", "sbg/2020_9_11_00.csv.gz").stdout
    archive.cli("backfill")
    assert archive.rows("SELECT DISTINCT state FROM hour_status") == [("done",)]


@pytest.mark.slow
@pytest.mark.parametrize("what", [["2020-09-11"], ["--hour", "2020-09-11T00"]])
def test_reprocess_previews_and_then_removes_only_what_was_named(archive, what):
    write_cga(archive, "2020_09_11_00", 1, 2)
    write_cga(archive, "2020_09_12_00", 3, 4)
    archive.cli("backfill")
    write_cga(archive, "2020_09_11_00", 1)
    write_cga(archive, "2020_09_12_00", 3)

    [preview] = as_json(archive, "reprocess", *what, "--dry-run")
    assert (preview["added"], preview["changed"], preview["removed"]) == (0, 0, 1)
    assert ids(archive) == [1, 2, 3, 4]
    assert as_json(archive, "reprocess", *what)["removed"] == 1
    assert ids(archive) == [1, 3, 4]


def test_a_preview_exits_with_1_for_an_hour_that_cannot_be_merged(archive):
    archive.deliver_case("gzip-truncated")
    preview = archive.cli("reprocess", "2020-09-11", "--dry-run", check=False)
    assert "sbg/2020_9_11_00.csv.gz" in preview.stdout
    assert preview.returncode == 1


def test_trace_shows_the_winner_and_exits_with_1_for_a_stranger(archive):
    write_cga(archive, "2020_09_11_00", 1)
    write_cga(archive, "2020_09_11_01", 1)
    archive.cli("backfill")
    copies = {copy["path"]: copy["won"] for copy in as_json(archive, "trace", 1)}
    assert copies == {"cga/2020_09_11_00.csv": True, "cga/2020_09_11_01.csv": False}
    assert archive.cli("trace", 2, check=False).returncode == 1


def test_ctrl_c_ends_the_calls_on_the_server(delivered):
    calls = "SELECT count(*) FROM pg_stat_activity WHERE state = 'active' AND query ^@ 'CALL '"
    blocker = delivered.connect()
    blocker.cursor().execute("BEGIN; LOCK TABLE final_db IN SHARE MODE")
    command = [*COMMAND, "--dsn", delivered.dsn, "backfill", "--jobs", "2"]
    with (
        subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=hear_ctrl_c) as cli,
        closing(blocker),
    ):
        wait_until(lambda: delivered.value(calls) == 3)  # The caller and two runners.
        cli.send_signal(signal.SIGINT)
        assert cli.stderr.read().endswith("Interrupted.\n")
    assert cli.returncode == 130
    assert delivered.value(calls) == 0


def test_run_recent_names_a_lost_connection_and_not_what_failed_after_it(archive):
    write_cga(archive, f"{datetime.now(UTC) - timedelta(days=2):%Y_%m_%d}_00", 1)
    blocker = archive.connect()
    blocker.cursor().execute("BEGIN; LOCK TABLE final_db IN SHARE MODE")
    end_the_blocked = """
        SELECT pg_terminate_backend(pid) FROM pg_stat_activity
        WHERE %s = ANY (pg_blocking_pids(pid))
    """
    command = [*COMMAND, "--dsn", archive.dsn, "run-recent", "--metrics", "--index"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as cli, closing(blocker):
        wait_until(lambda: archive.rows(end_the_blocked, blocker.get_backend_pid()))
        assert "terminating connection due to administrator command" in cli.stderr.read()
    assert cli.returncode == 3


def test_doctor_judges_the_disks_by_the_last_weeks_though_a_file_is_named_for_the_future(archive):
    (archive.data / "sbg/.keep").touch()
    archive.call("""
        INSERT INTO _files (path, feed, hour, read, kept) VALUES
            ('sbg/huge', 'sbg', '2020-09-11', 1e14, 1e14),
            ('sbg/typo', 'sbg', '2920-09-11', 1, 1)
    """)
    assert archive.rows("SELECT ok FROM doctor() WHERE subject = 'database disk'") == [(False,)]


def test_a_terminal_gets_a_progress_bar(delivered):
    screen, terminal = pty.openpty()
    command = [*COMMAND, "--dsn", delivered.dsn, "backfill"]
    with subprocess.Popen(command, stderr=terminal, env=os.environ | {"TERM": "xterm"}) as cli:
        os.close(terminal)
        shown = b""
        with suppress(OSError):  # how Linux reports that the other end has closed
            while data := os.read(screen, 4096):
                shown += data
    os.close(screen)
    assert cli.returncode == 0
    assert b"4/4 hours" in shown


def test_an_operator_loads_and_others_are_told_which_role_they_lack(delivered, new_role):
    def backfill(*roles):
        dsn = delivered.server.dsn(delivered.name, new_role(*roles))
        return geotweets("--dsn", dsn, "backfill", check=False)

    for refused in (backfill(), backfill("geotweets_reader")):
        assert refused.returncode == 3
        assert "geotweets_operator" in refused.stderr
    assert backfill("geotweets_operator").returncode == 0


def test_a_missing_data_folder_is_an_error_without_a_traceback(archive):
    archive.data.rename(archive.folder / "unmounted")
    failed = archive.cli("run-day", "2020-09-11", check=False)
    assert failed.returncode == 3
    assert failed.stderr.startswith("Error: ")
    assert str(archive.data) in failed.stderr


def test_run_day_never_moves_an_archive_to_another_folder(archive):
    refused = archive.cli("run-day", "--data-dir", archive.folder, check=False)
    assert "geotweets install --data-dir" in refused.stderr
    assert archive.value("SELECT data_dir FROM settings") == str(archive.data)


def test_a_database_without_the_pipeline_says_how_to_install(uninstalled):
    assert "Run `geotweets install" in uninstalled.cli("run-day", check=False).stderr


@pytest.mark.parametrize(
    "args",
    [
        ["run-day", "11.9.2020"],
        ["run-day", "--jobs", "0"],
        ["backfill", "--from", "2020-09-12", "--to", "2020-09-11"],
        ["reprocess"],
        ["reprocess", "2020-09-11", "--hour", "2020-09-11T00"],
        ["reprocess", "--hour", "2020-09-11 00:30"],
    ],
)
def test_wrong_usage_exits_with_2(args):
    assert geotweets(*args, check=False).returncode == 2


def test_a_global_option_after_the_command_is_told_its_place():
    refused = geotweets("run-day", "--config", "site.ini", check=False)
    assert refused.returncode == 2
    assert "--config goes before `run-day`" in refused.stderr


def test_help_lists_every_command_without_loading_heavy_libraries():
    done = run([sys.executable, "-X", "importtime", *COMMAND[1:], "--help"])
    listed = [line.split()[0] for line in done.stdout.partition("Commands:\n")[2].splitlines()]
    imported = {line.split()[-1] for line in done.stderr.splitlines()}
    assert listed == list(COMMANDS)
    assert not imported & {"numpy", "pyarrow", "rich"}
