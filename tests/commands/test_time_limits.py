"""A role's time limits hold for the commands that only read, and cut no other short."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psycopg2
import pytest
from psycopg2.errors import QueryCanceled
from psycopg2.extensions import make_dsn

from geotweets import notebook
from geotweets.database import Database
from geotweets.time_limits import TIME_LIMITS
from support.archive import geotweets, wait_until
from support.deliveries import deliver, hour, tweets
from support.interference import wait_until_blocking


@pytest.mark.parametrize(("limited", "jobs"), [("ROLE", 1), ("DATABASE", 2)])
def test_a_backfill_outlasts_time_limits(archive, new_role, limited, jobs):
    role = new_role("geotweets_operator")
    command = ["--dsn", archive.server.dsn(archive.name, role), "backfill", "--jobs", jobs]
    for number in (0, 1):
        deliver(archive, "sbg", hour(number), tweets([1], at=hour(number)))
    with ThreadPoolExecutor(1) as thread, closing(archive.connect()) as other:
        for (name,) in archive.rows("SELECT name FROM pg_settings WHERE name IN %s", TIME_LIMITS):
            whose = role if limited == "ROLE" else archive.name
            archive.call(f"ALTER {limited} {whose} SET {name} = '700ms'")
        other.cursor().execute("BEGIN; LOCK TABLE final_db IN SHARE MODE")
        backfill = thread.submit(geotweets, *command)
        wait_until_blocking(archive, other)
        time.sleep(1)
    assert backfill.result().stdout.startswith("2 hours done")


def test_a_limit_that_is_given_with_the_connection_holds(archive):
    dsn = make_dsn(archive.dsn, options="-c statement_timeout=500")
    with Database(dsn, lift_time_limits=True) as db, pytest.raises(QueryCanceled):
        db.execute("SELECT pg_sleep(60)")


@pytest.mark.slow
@pytest.mark.parametrize("limit", ["statement_timeout", "lock_timeout"])
def test_a_reader_keeps_a_limit_and_learns_which(archive, new_role, limit):
    deliver(archive, "sbg", hour(0), tweets([1]))
    archive.call("CALL run_range()")
    role = new_role("geotweets_reader")
    dsn, extract = archive.server.dsn(archive.name, role), archive.folder / "all.csv"
    archive.call(f"ALTER ROLE {role} SET {limit} = '700ms'")
    archive.call("BEGIN; LOCK TABLE final_db")

    for command in (["extract", extract], ["count"]):
        ended = geotweets("--dsn", dsn, *command, check=False)
        assert (ended.returncode, ended.stderr.count(f"{limit} = 700ms")) == (3, 1), ended.stderr
    with pytest.raises(psycopg2.OperationalError, match=f"{limit} = 700ms"):
        notebook.read(dsn)
    assert not extract.exists()


def test_a_limit_that_ends_the_connection_is_named(archive, new_role):
    role = new_role("geotweets_reader")
    archive.call(f"ALTER ROLE {role} SET idle_session_timeout = '700ms'")
    is_gone = "SELECT NOT EXISTS (SELECT FROM pg_stat_activity WHERE usename = %s)"
    with (
        pytest.raises(psycopg2.Error, match="idle_session_timeout = 700ms"),
        Database(archive.server.dsn(archive.name, role)) as db,
    ):
        wait_until(lambda: archive.value(is_gone, role))
        db.execute("SELECT")
