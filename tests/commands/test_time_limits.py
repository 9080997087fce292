"""A role's time limits do not cut a command short."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from psycopg2.errors import QueryCanceled
from psycopg2.extensions import make_dsn

from geotweets.database import TIME_LIMITS, Database
from support.archive import geotweets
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
    with Database(dsn) as db, pytest.raises(QueryCanceled):
        db.execute("SELECT pg_sleep(60)")
