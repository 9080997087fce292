"""Owning the pipeline for years: export formats, versions, dump and restore, uninstall."""

import gzip
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psycopg2
import pytest

from geotweets.database import Database
from support.archive import administer, geotweets, run
from support.deliveries import deliver, hour, tweet, tweet_id, tweets
from support.interference import Call, wait_until_blocking
from support.servers import throwaway_server

ROWS = "TABLE geotweets.final_db ORDER BY message_id"


@pytest.fixture
def loaded(archive):
    deliver(archive, "sbg", hour(0), tweets([1, 2]))
    deliver(archive, "cga", hour(1), tweets([3, 4], "from CGA"))
    archive.psql("CALL run_range()")
    return archive


def exports(archive):
    return sorted(path.name for path in archive.output.glob("[!.]*"))


def test_a_gzipped_export_replaces_the_plain_one_with_the_same_bytes(loaded):
    plain = (loaded.output / "2020_09_11_00.csv").read_bytes()
    loaded.call("UPDATE settings SET export_format = 'csv.gz'")
    loaded.call("CALL reprocess_hour('2020-09-11 00:00')")
    export = loaded.output / "2020_09_11_00.csv.gz"
    first = export.read_bytes()
    loaded.call("CALL export_hour('2020-09-11 00:00')")

    assert exports(loaded) == ["2020_09_11_00.csv.gz", "2020_09_11_01.csv"]
    assert (gzip.decompress(first), export.read_bytes()) == (plain, first)
    assert export.stat().st_mode & 0o777 == 0o644


def test_with_exports_off_hours_load_and_write_nothing(archive):
    deliver(archive, "sbg", hour(0), [tweet(1)])
    archive.call("UPDATE settings SET export_format = 'off'")
    archive.call("CALL run_range()")
    assert (len(archive.rows(ROWS)), exports(archive)) == (1, [])


@pytest.mark.slow
def test_a_feeder_of_another_version_refuses_until_install_has_run(archive):
    deliver(archive, "sbg", hour(0), [tweet(1)])
    archive.call("UPDATE settings SET version = '0.0.1'")
    for call in ("run_range()", "promote_hour('2020-09-11 00:00')"):
        with pytest.raises(
            psycopg2.Error, match=r"SQL is version 0\.0\.1: run `geotweets install`"
        ):
            archive.call(f"CALL {call}")
    assert archive.rows(ROWS) == []
    archive.cli("install")
    archive.call("CALL run_range()")
    assert len(archive.rows(ROWS)) == 1


@pytest.mark.slow
@pytest.mark.one_server("a cluster has steps of its own, tested in tests/cluster")
def test_a_dump_restores_to_a_working_pipeline_on_a_fresh_server(loaded):
    programs, dump = loaded.server.bin_dir, loaded.folder / "dump"
    run([programs / "pg_dump", "--format=custom", "--file", dump, loaded.dsn])
    before = loaded.rows(ROWS)

    with throwaway_server() as fresh:

        def restore(database):
            administer(fresh, f"CREATE DATABASE {database}")
            return run([programs / "pg_restore", "-d", fresh.dsn(database), dump], check=False)

        assert 'role "geotweets_owner" does not exist' in restore("too_soon").stderr
        advice = geotweets("--dsn", fresh.dsn("too_soon"), "doctor", check=False).stdout
        assert "createuser --no-login" in advice

        for role in ("owner", "operator", "reader"):
            administer(fresh, f"CREATE ROLE geotweets_{role}")
        assert restore("moved").stderr == ""
        geotweets("--dsn", fresh.dsn("moved"), "install", "--overwrite-exports")
        administer(fresh, "CREATE ROLE loader LOGIN IN ROLE geotweets_operator")
        as_loader = ["--dsn", fresh.dsn("moved", "loader")]
        geotweets(*as_loader, "doctor")
        with Database(fresh.dsn("moved", "loader")) as db:
            assert db.execute(ROWS).fetchall() == before
            assert db.rows("SELECT * FROM pending_hours()") == []
            # Provenance came along if Salzburg wins an old tweet. The new one needs a partition.
            deliver(loaded, "sbg", hour(2), [tweet(3, "from Salzburg"), tweet(5, at=hour(2000))])
            db.execute("CALL run_range()")
            texts = db.column("SELECT tweet_text FROM final_db ORDER BY message_id")
            assert texts[2:] == ["from Salzburg", "from CGA", "hello"]
            assert db.rows("SELECT * FROM verify()") == []


@pytest.mark.slow
def test_uninstall_keeps_the_data_and_install_brings_the_pipeline_back(loaded):
    before = loaded.rows(ROWS), loaded.rows("TABLE settings")
    assert "`geotweets schedule` the jobs" in loaded.cli("uninstall").stdout
    assert not loaded.rows("SELECT FROM pg_proc WHERE pronamespace = 'geotweets'::regnamespace")
    assert loaded.rows(ROWS) == before[0]
    for command in ("backfill", "verify"):
        assert "run `geotweets install`" in loaded.cli(command, check=False).stderr
    assert "the pipeline is uninstalled" in loaded.cli("doctor", check=False).stdout

    loaded.cli("install")
    assert (loaded.rows(ROWS), loaded.rows("TABLE settings")) == before
    actions = loaded.rows("SELECT action FROM history ORDER BY entry")
    assert actions[-2:] == [("uninstall",), ("install",)]
    deliver(loaded, "sbg", hour(2), [tweet(5)])
    assert loaded.cli("backfill").stdout.startswith("1 hour done")


@pytest.mark.slow
@pytest.mark.parametrize("command", ["install", "uninstall"])
def test_a_reader_in_the_way_is_waited_for_and_can_go_on_reading(loaded, command):
    with ThreadPoolExecutor(1) as thread, closing(loaded.connect()) as reader:
        reader.cursor().execute("BEGIN; TABLE tweets")
        outcome = thread.submit(loaded.cli, command)
        wait_until_blocking(loaded, reader)
        reader.cursor().execute("TABLE file_log; TABLE hour_status")
    assert outcome.result().returncode == 0


def test_uninstall_waits_for_a_check_that_is_between_two_hours(loaded):
    with ThreadPoolExecutor(1) as thread, closing(loaded.connect()) as check:
        check.cursor().execute("BEGIN; TABLE settings")
        outcome = thread.submit(loaded.cli, "uninstall")
        wait_until_blocking(loaded, check)
        check.cursor().execute("SELECT _lock_hour(%s)", [hour(1)])
    assert outcome.result().returncode == 0


@pytest.mark.slow
@pytest.mark.parametrize("check", ["verify()", "preview_reprocess('2020-09-11')"])
def test_install_waits_for_a_running_check(loaded, check):
    with ThreadPoolExecutor(1) as thread:
        # The check stops at its second hour, with the first behind it.
        with closing(loaded.connect()) as loader:
            key = "'_hours'::regclass::oid::int, (as_epoch(%s) / 3600000)::int"
            loader.cursor().execute(f"SELECT pg_advisory_lock({key})", [hour(1)])
            running = Call(loaded, f"SELECT * FROM {check}").wait_until_blocked()
            outcome = thread.submit(loaded.cli, "install")
            wait_until_blocking(loaded, running.connection)
        assert running.error() is None
        assert "Waiting for the running hours" in outcome.result().stderr


@pytest.mark.slow
def test_a_column_added_to_final_db_is_named_until_it_is_dropped(loaded):
    deliver(loaded, "sbg", hour(2), [tweet(3, "replaced"), tweet(5, at=hour(2000))])
    loaded.call("ALTER TABLE final_db ADD COLUMN sentiment real")
    for command in ("backfill", "install", "doctor"):
        refused = loaded.cli(command, check=False)
        assert refused.returncode
        assert "also has sentiment" in refused.stdout + refused.stderr

    loaded.call("ALTER TABLE final_db DROP COLUMN sentiment")
    for command in ("backfill", "install", "verify"):
        loaded.cli(command)
    assert len(loaded.rows(ROWS)) == 5


def test_the_data_goes_only_when_that_is_confirmed(loaded):
    loaded.call("CREATE TABLE public.final_db AS SELECT 7")
    assert loaded.cli("uninstall", "--drop-data", check=False).returncode
    assert len(loaded.rows(ROWS)) == 4
    loaded.cli("uninstall", "--drop-data", "--yes")
    assert loaded.value("SELECT to_regnamespace('geotweets')") is None
    assert loaded.rows("TABLE public.final_db") == [(7,)]
    assert len(exports(loaded)) == 2
    assert loaded.psql("SHOW search_path").stdout == '"$user", public\n'


@pytest.mark.slow
def test_the_data_stays_while_the_exports_await_an_erasure(loaded):
    loaded.psql(f"SELECT _ask_to_forget(ARRAY[{tweet_id(1)}], NULL)")
    refused = loaded.cli("uninstall", "--drop-data", "--yes", check=False)
    assert "an erasure is unfinished" in refused.stderr
    loaded.cli("forget")
    loaded.cli("uninstall", "--drop-data", "--yes")
    assert str(tweet_id(1)) not in (loaded.output / "2020_09_11_00.csv").read_text()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("theirs", "options"),
    [
        ("VIEW public.theirs AS TABLE gaps", []),
        ("TABLE geotweets.theirs ()", ["--drop-data", "--yes"]),
    ],
)
def test_uninstall_takes_nothing_of_the_sites_with_it(loaded, theirs, options):
    loaded.call(f"CREATE {theirs}")
    assert "theirs depends on" in loaded.cli("uninstall", *options, check=False).stderr
    assert loaded.value("SELECT count(*) FROM hour_status") == 2


@pytest.mark.parametrize("command", ["uninstall", "schedule"])
def test_an_operator_can_neither_uninstall_nor_schedule(archive, new_role, command):
    dsn = archive.server.dsn(archive.name, new_role("geotweets_operator"))
    assert "needs a superuser" in geotweets("--dsn", dsn, command, check=False).stderr
