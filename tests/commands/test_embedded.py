"""The embedded server: when it is created, how it starts and stops, and who can reach it."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from geotweets import embedded
from support.archive import CASES, geotweets


@pytest.fixture
def home(request, folder, monkeypatch):
    """Where the embedded server would be, beside a small data folder."""
    home = folder / getattr(request, "param", "server")
    monkeypatch.setenv("GEOTWEETS_HOME", str(home))
    monkeypatch.chdir(folder)
    shutil.copytree(CASES / "plain-hours", "data")
    yield home
    if home.exists():
        server = embedded.server()
        server.stop("immediate")
        shutil.rmtree(server.socket_dir)


def run_day_from_nothing():
    return geotweets("run-day", "2020-09-11", "--data-dir", "data", "--output-dir", "exports")


def query(sql):
    return geotweets("psql", "-XAt", "-c", sql).stdout.strip()


@pytest.mark.slow
@pytest.mark.parametrize("home", ["server", "it's a long way, " * 7 + "down"], indirect=True)
def test_one_command_loads_a_day_and_the_data_outlives_the_server(home):
    assert f"embedded Postgres in {home}" in run_day_from_nothing().stderr
    assert len(list(home.parent.glob("exports/*.csv"))) == 3
    assert "Stopped" in geotweets("stop").stdout
    assert "No embedded Postgres is running" in geotweets("stop").stdout
    assert query("SELECT count(*) FROM hour_status WHERE state = 'done'") == "3"
    embedded.server().stop("immediate")
    assert query("SELECT count(*) FROM hour_status WHERE state = 'done'") == "3"


def test_commands_started_together_share_one_private_and_durable_server(home):
    with ThreadPoolExecutor() as pool:
        runs = [pool.submit(run_day_from_nothing) for _ in range(2)]
    assert sum(run.result().stderr.count(" done: ") for run in runs) == 3
    assert query("SHOW server_version").startswith("18")
    assert query("SHOW listen_addresses") == ""
    assert query("SHOW dynamic_shared_memory_type") == "mmap"  # which a logout does not remove
    assert query("SHOW fsync") == "on"
    assert query("SHOW max_locks_per_transaction") == "256"
    assert query("SELECT lower('ÄΩ')") == "äω"
    assert home.stat().st_mode & 0o777 == 0o700

    home.chmod(0o755)
    assert "Other users can enter" in geotweets("backfill", check=False).stderr


@pytest.mark.parametrize(
    "args",
    [
        ["run-day"],
        ["psql"],
        ["install"],
        ["--config", "folders.ini", "run-day"],
        ["backfill", "--dry-run", "--data-dir", "data", "--output-dir", "exports"],
    ],
)
def test_a_job_that_lost_its_server_creates_none(home, args):
    config = "[Storage params]\ncsv_location = data\noutput_location = exports"
    (home.parent / "folders.ini").write_text(config)
    refused = geotweets(*args, check=False)
    assert refused.returncode == 3
    assert "No server is named" in refused.stderr
    assert not home.exists()


@pytest.mark.parametrize("theirs", ["thesis", "data", "data.new"])
def test_a_folder_in_use_is_not_taken_over(home, theirs):
    (home / theirs).mkdir(parents=True)
    refused = geotweets("install", "--data-dir", "data", "--output-dir", "exports", check=False)
    assert "holds other files" in refused.stderr
    assert home.stat().st_mode & 0o777 == 0o755
