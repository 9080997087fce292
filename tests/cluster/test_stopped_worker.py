"""An hour is one transaction, on the workers too."""

from contextlib import ExitStack, contextmanager

import pytest

from support.archive import wait_until
from support.deliveries import DAY, deliver, hour, tweets
from support.interference import Call, halted_before_logging
from support.outcomes import RUN_DAY, assert_as_if_freshly_loaded, lasting

HALTED = "SELECT count(*) FROM pg_stat_activity WHERE wait_event_type = 'Lock'"


@contextmanager
def stopped(worker):
    worker.stop("immediate")
    try:
        yield f"127.0.0.1:{worker.port}"
    finally:
        worker.start()


@pytest.fixture
def loaded(archive):
    deliver(archive, "sbg", hour(0), tweets(range(20)))
    archive.call(RUN_DAY)
    deliver(archive, "sbg", hour(1), tweets(range(10, 60)))
    return archive


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_worker_that_stops_midway_fails_the_hour_and_the_rerun_heals(loaded, cluster, jobs):
    before = lasting(loaded)
    deliver(loaded, "sbg", hour(2), tweets(range(50, 70)))
    loaded.disconnect()
    with ExitStack() as later:
        with halted_before_logging(loaded, hour(1)), halted_before_logging(loaded, hour(2)):
            call = Call(loaded, f"CALL run_day('{DAY}', p_jobs => {jobs})")
            wait_until(lambda: loaded.value(HALTED) == jobs)
            name = later.enter_context(stopped(cluster.workers[0]))
        assert f"no answer from Citus worker {name}" in str(call.error())
        assert jobs > 1 or "2020-09-11 01:00 failed" in str(call.error())

    assert lasting(loaded) == before
    cause = {(f"no answer from Citus worker {name}",)}
    assert set(loaded.rows("SELECT error FROM hour_status WHERE state = 'failed'")) == cause
    failed = "SELECT detail FROM history WHERE action = 'run' AND state = 'failed'"
    assert set(loaded.rows(failed)) == cause
    loaded.call(RUN_DAY)
    assert_as_if_freshly_loaded(loaded)


def test_while_a_worker_is_down_every_command_names_it(loaded, cluster):
    with stopped(cluster.workers[1]) as name:
        for command in (["run-day", DAY], ["status"], ["install"], ["doctor"]):
            said = loaded.cli(*command, check=False)
            assert said.returncode and name in said.stdout + said.stderr
    assert f"FAIL  Citus worker    {name} does not answer" in said.stdout
