"""A role's time limits do not cut a command short."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from psycopg2.errors import QueryCanceled
from psycopg2.extensions import make_dsn

from geotweets.database import Database
from support.archive import geotweets
from support.deliveries import deliver, hour, tweets
from support.interference import wait_until_blocking


def test_a_backfill_outlasts_the_limits_of_its_role(archive, new_role):
    role = new_role("geotweets_operator")
    limits = "SELECT name FROM pg_settings WHERE name ~ '^(statement|lock|transaction|idle_.*session)_timeout'"
    for (name,) in archive.rows(limits):
        archive.call(f"ALTER ROLE {role} SET {name} = '700ms'")
    deliver(archive, "sbg", hour(0), tweets([1]))
    with ThreadPoolExecutor(1) as thread, closing(archive.connect()) as other:
        other.cursor().execute("BEGIN; LOCK TABLE final_db IN SHARE MODE")
        backfill = thread.submit(
            geotweets, "--dsn", archive.server.dsn(archive.name, role), "backfill"
        )
        wait_until_blocking(archive, other)
        time.sleep(1)
    assert backfill.result().stdout.startswith("1 hour done")


def test_a_limit_that_is_given_with_the_connection_holds(archive):
    dsn = make_dsn(archive.dsn, options="-c statement_timeout=500")
    with Database(dsn) as db, pytest.raises(QueryCanceled):
        db.execute("SELECT pg_sleep(60)")
