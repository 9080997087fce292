"""Commands behind a real PgBouncer."""

from contextlib import closing

import psycopg2
import pytest

from support.archive import geotweets
from support.deliveries import DAY, deliver, hour, tweet_id, tweets
from support.pgbouncer import pgbouncer

STATE = """
    SELECT name, setting FROM pg_settings WHERE source = 'session' AND setting <> reset_val
        AND name <> 'application_name'  -- PgBouncer sets this itself.
    UNION ALL
    SELECT relname, 'temporary' FROM pg_class WHERE relnamespace = pg_my_temp_schema()
    UNION ALL
    SELECT locktype, mode FROM pg_locks WHERE pid = pg_backend_pid() AND locktype = 'advisory'
"""


def as_another_client(dsn, sql):
    with closing(psycopg2.connect(dsn)) as connection, connection, connection.cursor() as cursor:
        cursor.execute(sql)
        return cursor.description and cursor.fetchall()


@pytest.fixture
def loaded(archive):
    deliver(archive, "sbg", hour(0), tweets([1, 2, 3]))
    archive.psql("CALL run_range()")
    return archive


@pytest.mark.slow
def test_no_command_leaves_state_on_a_shared_connection(loaded):
    (loaded.folder / "ids").write_text(str(tweet_id(1)))
    commands = [
        ["status"],
        ["doctor"],
        ["history"],
        ["verify"],
        ["trace", tweet_id(1)],
        ["backfill", "--dry-run"],
        ["reprocess", DAY, "--dry-run"],
        ["extract", loaded.folder / "all.csv"],
        ["count", "--word", "hello"],
        ["report", loaded.folder / "report.html"],
        ["subset", loaded.folder / "ids", loaded.folder / "subset"],
        ["install", "--max-bad-percent", 3],
    ]
    with pgbouncer(loaded) as dsn:
        for command in commands:
            geotweets("--dsn", dsn, *command)
            assert as_another_client(dsn, STATE) == [], command
    assert loaded.value("SELECT max_bad_percent FROM settings") == 3


@pytest.mark.slow
def test_verify_goes_month_by_month_and_names_an_undone_erasure_once(loaded):
    deliver(loaded, "sbg", hour(24 * 50), tweets([1], at=hour(24 * 50)))
    loaded.psql("CALL run_range()")
    loaded.call("BEGIN; SELECT _ask_to_forget(%s, NULL); ROLLBACK", [tweet_id(1)])
    with pgbouncer(loaded) as dsn:
        assert "Undone erasure: 1." in geotweets("--dsn", dsn, "verify", check=False).stdout


@pytest.mark.slow
def test_what_another_client_left_does_not_change_an_extract(loaded):
    direct, pooled = loaded.folder / "direct.csv", loaded.folder / "pooled.csv"
    loaded.cli("extract", direct)
    with pgbouncer(loaded) as dsn:
        as_another_client(dsn, "SET search_path = elsewhere; SET extra_float_digits = -13")
        geotweets("--dsn", dsn, "extract", pooled)
        assert as_another_client(dsn, "SHOW search_path") == [("elsewhere",)]
    assert pooled.read_bytes() == direct.read_bytes()
    assert len(pooled.read_text().splitlines()) == 4


@pytest.mark.parametrize("size", [1, 2])
def test_a_load_refuses_a_shared_connection(archive, size):
    deliver(archive, "sbg", hour(0), tweets([1]))
    archive.call("CREATE TABLE public.old (LIKE final_db)")
    with pgbouncer(archive, size=size, round_robin=True) as dsn:
        # Two transactions at once fill the pool.
        clients = [psycopg2.connect(dsn) for _ in range(size)]
        for client in clients:
            client.cursor().execute("SELECT")
        for client in clients:
            client.commit()
            client.close()
        for command in (["backfill"], ["import", "public.old"]):
            refused = geotweets("--dsn", dsn, *command, check=False)
            assert (refused.returncode, "pool_mode = session" in refused.stderr) == (3, True)
        assert as_another_client(dsn, STATE) == []
    assert archive.rows("TABLE hour_status") == []


def test_a_load_works_in_session_mode(archive):
    deliver(archive, "sbg", hour(0), tweets([1]))
    with pgbouncer(archive, mode="session", size=10) as dsn:
        assert geotweets("--dsn", dsn, "backfill").stdout.startswith("1 hour done")
