"""The runbook's recovery to a point in time."""

import re
import shutil

import pytest

from support.archive import Archive, run, wait_until
from support.deliveries import deliver, hour, tweet
from support.outcomes import RUN_DAY, failure
from support.servers import give_to_server, throwaway_server

TEXTS = "SELECT array_agg(tweet_text ORDER BY message_id) FROM final_db"


@pytest.mark.slow
def test_a_recovery_to_before_an_erasure_erases_again(folder):
    keeping_wal = {"archive_mode": "on", "archive_command": "mkdir -p ../wal && cp %p ../wal/%f"}
    with throwaway_server(**keeping_wal) as server:
        archive = Archive(server, "postgres", folder)
        with (server.data_dir / "pg_hba.conf").open("a") as rules:
            print("local replication postgres trust", file=rules)
        archive.call("SELECT pg_reload_conf()")
        archive.cli("install", "--data-dir", archive.data, "--output-dir", archive.output)
        archive.disconnect()  # Only a new connection has the schema on its path.
        base = server.home / "base"
        run([server.bin_dir / "pg_basebackup", "-d", archive.dsn, "-D", base, "--checkpoint=fast"])
        deliver(archive, "sbg", hour(0), [tweet(1, "kept"), tweet(2, "erased")])
        archive.call(RUN_DAY)
        moment = archive.value("SELECT clock_timestamp()::text")
        erased = archive.value("SELECT max(message_id) FROM final_db")
        archive.call("CALL forget_tweets(%s::bigint[])", [erased])
        deliver(archive, "sbg", hour(1), [tweet(3, "later")])
        archive.call(RUN_DAY)
        archive.disconnect()
        server.stop()

        shutil.rmtree(server.data_dir)
        base.rename(server.data_dir)
        with (server.data_dir / "postgresql.conf").open("a") as conf:
            print("restore_command = 'cp ../wal/%f %p'", file=conf)
            print(f"recovery_target_time = '{moment}'", file=conf)
        (server.data_dir / "recovery.signal").touch()
        for path in (server.data_dir, *server.data_dir.rglob("*")):
            give_to_server(server, path)
        server.start()
        wait_until(lambda: archive.value("SELECT pg_get_wal_replay_pause_state()") == "paused")
        assert archive.value(TEXTS) == ["kept", "erased"]
        fix = archive.value("SELECT fix FROM alerts() WHERE code = 'paused_recovery'")
        archive.call(re.search(r"SELECT \S+\(\)", fix)[0])
        wait_until(lambda: not archive.value("SELECT pg_is_in_recovery()"))

        assert archive.value(TEXTS) == ["kept", "erased"]
        assert "another archive" in failure(archive, RUN_DAY)
        assert {("export_folder",), ("failed_run",)} <= {*archive.rows("SELECT code FROM alerts()")}

        archive.cli("install", "--overwrite-exports")
        archive.cli("backfill")

        assert archive.value(TEXTS) == ["kept", "later"]
        exported = "".join(path.read_text() for path in archive.output.glob("*.csv"))
        assert "kept" in exported and "erased" not in exported
        assert archive.rows("SELECT code FROM alerts()") == [("stale",)]
