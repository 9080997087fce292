"""The export folder knows its archive, so that a copy cannot replace the original's exports."""

import shutil
from contextlib import contextmanager

import pytest

from support.archive import Archive, administer, run, wait_until
from support.deliveries import deliver, hour, tweet, tweet_id
from support.forgetting import alert_codes, ledger_files
from support.interference import Call, halted_before_logging
from support.outcomes import RUN_DAY, assert_as_if_freshly_loaded, exports, failure, states
from support.servers import give_to_server, reachable_folder, throwaway_server

WRITERS = [
    RUN_DAY,
    "CALL reprocess('2020-09-11')",
    "CALL promote_hour('2020-09-11')",
    "CALL export_hour('2020-09-11')",
    f"CALL forget_tweets('{{{tweet_id(1)}}}')",
]

CLONES = pytest.mark.one_server("Citus stays connected to a database, which then cannot be cloned")


@pytest.fixture
def live(archive):
    deliver(archive, "sbg", hour(0), [tweet(1)])
    archive.call(RUN_DAY)
    return archive


@contextmanager
def copy_of(live, how):
    name = f"{live.name}_copy"
    live.disconnect()
    with reachable_folder() as folder:
        copy = Archive(live.server, name, folder)
        source = live.name if how == "clone" else "template0"
        administer(live.server, f"CREATE DATABASE {name} TEMPLATE {source}")
        administer(live.server, f"ALTER DATABASE {name} SET search_path = geotweets")
        try:
            if how == "dump":
                run([live.server.bin_dir / "pg_dump", "-f", folder / "dump.sql", live.dsn])
                run([live.server.bin_dir / "psql", "-X", "-f", folder / "dump.sql", copy.dsn])
            yield copy
        finally:
            copy.disconnect()
            administer(live.server, f"DROP DATABASE {name} WITH (FORCE)")


def assert_cannot_write(copy, live):
    before = exports(live)
    deliver(live, "sbg", hour(0), [tweet(1, "changed")])
    for statement in WRITERS:
        message = failure(copy, statement)
        assert f"{live.output} belongs to" in message and "take_over_exports()" in message
    assert (exports(live), states(copy)) == (before, {0: "done"})
    assert ledger_files(live) == []


@pytest.mark.slow
@pytest.mark.parametrize("how", ["dump", pytest.param("clone", marks=CLONES)])
def test_a_copy_leaves_the_exports_alone_until_it_has_a_folder_of_its_own(live, how):
    with copy_of(live, how) as copy:
        assert_cannot_write(copy, live)
        for command in ("install", "doctor"):
            refused = copy.cli(command, check=False)
            assert refused.returncode
            assert f"of database {live.name}," in refused.stdout + refused.stderr

        copy.cli("install", "--output-dir", copy.output)
        copy.call(RUN_DAY)
        live.call(RUN_DAY)
        assert exports(copy) == exports(live)


@CLONES
def test_a_copy_with_exports_off_renames_none(live):
    with copy_of(live, "clone") as copy:
        copy.call("UPDATE settings SET export_format = 'off'")
        before = exports(live)
        deliver(live, "sbg", hour(0), [tweet(1, "changed")])
        assert "belongs to" in failure(copy, RUN_DAY)
        assert exports(live) == before


@CLONES
def test_a_copy_does_not_mark_a_folder_whose_mark_a_consumer_took(live):
    with copy_of(live, "clone") as copy:
        (live.output / ".geotweets-owner").unlink()
        assert_cannot_write(copy, live)
        live.call("CALL take_over_exports()")
        assert "belongs to another archive" in failure(copy, RUN_DAY)


@pytest.mark.slow
@pytest.mark.parametrize("step", ["install", "call"])
def test_a_real_restore_takes_the_folder_over_in_one_step(live, step):
    with copy_of(live, "dump") as restored:
        if step == "install":
            restored.cli("install", "--overwrite-exports")
        else:
            restored.call("CALL take_over_exports()")

        assert_cannot_write(live, live)
        restored.call(RUN_DAY)
        assert b"changed" in exports(live)["2020_09_11_00.csv"]
        assert restored.value("SELECT count(*) FROM history WHERE action = 'take over'") == 1


def test_an_operator_cannot_take_a_folder_over(live, new_role):
    live.call(f"SET ROLE {new_role('geotweets_operator')}")
    assert "permission denied" in failure(live, "CALL take_over_exports()")


@CLONES
def test_a_run_that_loses_the_folder_midway_publishes_no_more(live):
    with copy_of(live, "clone") as copy:
        before = exports(live)
        deliver(live, "sbg", hour(1), [tweet(2)])
        with halted_before_logging(live, hour(1)):
            call = Call(live, RUN_DAY).wait_until_blocked()
            copy.call("CALL take_over_exports()")
        assert "another archive has taken over the folder" in str(call.error())
        assert exports(live) == before


@pytest.mark.one_server("a cluster's database has the same name on every node")
def test_a_restart_and_a_new_name_keep_the_folder(live):
    live.disconnect()
    administer(live.server, f"ALTER DATABASE {live.name} RENAME TO renamed_archive")
    try:
        live.server.stop("immediate")
        live.server.start()
        run([live.server.bin_dir / "psql", "-X", "-c", RUN_DAY, live.server.dsn("renamed_archive")])
    finally:
        administer(live.server, f"ALTER DATABASE renamed_archive RENAME TO {live.name}")


@pytest.mark.slow
def test_an_unmounted_disk_stops_all_writers_until_it_is_back(live):
    disk = live.output.rename(live.folder / "disk")
    live.output.mkdir()
    give_to_server(live.server, live.output)
    deliver(live, "sbg", hour(1), [tweet(2)])

    for statement in WRITERS:
        assert "has lost its mark" in failure(live, statement)
    assert "Mount its disk" in live.cli("install", check=False).stderr
    assert "export_folder" in alert_codes(live)
    assert list(live.output.iterdir()) == []

    disk.replace(live.output)
    live.call(RUN_DAY)
    assert_as_if_freshly_loaded(live)


def test_a_run_whose_folder_loses_its_mark_midway_publishes_no_more(live):
    before = exports(live)
    deliver(live, "sbg", hour(1), [tweet(2)])
    with halted_before_logging(live, hour(1)):
        call = Call(live, RUN_DAY).wait_until_blocked()
        (live.output / ".geotweets-owner").unlink()
    assert "has lost its mark" in str(call.error())
    assert exports(live) == before


def test_the_folder_of_a_dropped_archive_is_free(archive):
    archive.call(RUN_DAY)
    archive.disconnect()
    archive.call("DROP SCHEMA geotweets CASCADE")
    archive.cli("install", "--data-dir", archive.data, "--output-dir", archive.output)


@pytest.mark.slow
def test_a_physical_copy_and_a_promoted_standby_must_take_the_folder_over(folder):
    with throwaway_server() as server:
        live = Archive(server, "postgres", folder)
        live.cli("install", "--data-dir", live.data, "--output-dir", live.output)
        deliver(live, "sbg", hour(0), [tweet(1)])
        live.call(RUN_DAY)

        # As on another host, the copy has the original's path.
        live.disconnect()
        server.stop()
        original = server.data_dir.rename(server.home / "original")
        shutil.copytree(original, server.data_dir)
        for path in (server.data_dir, *server.data_dir.rglob("*")):
            give_to_server(server, path)
        server.start()
        assert_cannot_write(live, live)
        live.call("CALL take_over_exports()")

        live.disconnect()
        server.stop()
        (server.data_dir / "standby.signal").touch()
        server.start()
        assert "read-only" in failure(live, WRITERS[-1])
        assert live.value("SELECT tweets FROM preview_forget(%s)", [tweet_id(1)]) == 1
        wait_until(lambda: live.value("SELECT NOT pg_is_in_recovery() OR pg_promote()"))
        assert_cannot_write(live, live)
        live.call("CALL take_over_exports()")
        live.call(RUN_DAY)
        assert_as_if_freshly_loaded(live)
        live.disconnect()
