"""However and whenever a call is stopped, it ends at once and leaves nothing behind.

GEOTWEETS_TEST_CANCELS=500 makes the long run.
"""

import os
import random
import time

import pytest
from psycopg2.errors import OperationalError, QueryCanceled

from geotweets.database import Database
from geotweets.installer import InstallOptions, install
from support.archive import Archive, wait_until
from support.deliveries import DAY, deliver, file_name, hour, tweets
from support.interference import Call, halted_at_opening, halted_before_logging
from support.outcomes import RUN_DAY, assert_as_if_freshly_loaded
from support.reaper import programs_of, reaping_server
from support.servers import reachable_folder

pytestmark = pytest.mark.slow

RUNNERS = "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'geotweets runner'"


@pytest.fixture(scope="module")
def reaped():
    with reaping_server() as server, reachable_folder() as folder:
        archive = Archive(server, "postgres", folder)
        with Database(archive.dsn) as db:
            install(db, InstallOptions(archive.data, archive.output))
        for number in range(6):
            for feed in ("sbg", "cga"):
                deliver(archive, feed, hour(number), tweets(range(300), feed, hour(number)))
        yield archive
        archive.disconnect()


def assert_nothing_is_left(archive):
    assert programs_of(archive.server) == []
    assert archive.value(RUNNERS) == 0
    assert list(archive.output.glob(".*draft")) == []
    log = archive.server.log.read_text()
    assert "Traceback" not in log
    assert "reinitializing" not in log


@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.parametrize("how", ["cancel", "terminate"])
def test_a_call_is_stopped_while_its_feeder_is_stuck(reaped, jobs, how):
    with halted_at_opening(reaped.data / file_name("cga", hour(0))) as wait_for_feeder:
        call = Call(reaped, f"CALL reprocess('{DAY}', p_jobs => {jobs})")
        wait_for_feeder()
        reaped.call(f"SELECT pg_{how}_backend(%s)", call.pid)

        assert call.error()
        wait_until(lambda: not programs_of(reaped.server))
        assert_nothing_is_left(reaped)


@pytest.mark.parametrize("how", ["cancel", "terminate", "timeout"])
def test_a_call_is_stopped_while_a_runner_holds_a_draft(reaped, how):
    with halted_before_logging(reaped, hour(0)):
        if how == "timeout":
            reaped.call("ALTER DATABASE postgres SET statement_timeout = '3s'")
        call = Call(reaped, f"CALL reprocess('{DAY}', p_jobs => 2)")
        reaped.call("ALTER DATABASE postgres RESET statement_timeout")
        if how != "timeout":
            wait_until((reaped.output / ".2020_09_11_00.draft").exists)
            reaped.call(f"SELECT pg_{how}_backend(%s)", call.pid)

        assert isinstance(call.error(), OperationalError if how == "terminate" else QueryCanceled)
        wait_until(lambda: not programs_of(reaped.server))
        assert_nothing_is_left(reaped)


def test_cancels_at_random_moments(reaped):
    rng = random.Random(9)
    started = time.monotonic()
    reaped.call(f"CALL reprocess('{DAY}', p_jobs => 2)")
    usual_seconds = time.monotonic() - started

    for _ in range(int(os.environ.get("GEOTWEETS_TEST_CANCELS", 8))):
        call = Call(reaped, f"CALL reprocess('{DAY}', p_jobs => {rng.randint(1, 3)})")
        time.sleep(rng.uniform(0, usual_seconds))
        call.connection.cancel()

        assert call.error() is None or isinstance(call.error(), QueryCanceled)
        assert_nothing_is_left(reaped)
        call.connection.close()

    reaped.call(RUN_DAY)
    assert_as_if_freshly_loaded(reaped)
