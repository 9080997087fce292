"""A run stops before a disk is full, and when every hour fails for the same outside cause."""

import json
import re
import shutil
import tempfile
from pathlib import Path

import pytest

from support.cluster import ON_CLUSTER
from support.deliveries import deliver, hour, tweet, tweets, write
from support.interference import Call, halted_before_logging
from support.outcomes import RUN_DAY, assert_as_if_freshly_loaded, exports, failure, states
from support.retirement import RESTORE, RETIRE
from support.servers import give_to_server, require

MORE_THAN_ANY_DISK = "UPDATE settings SET min_free_gb = 1e8"


def deliver_hours(archive, numbers):
    for number in numbers:
        deliver(archive, "sbg", hour(number), [tweet(1, at=hour(number))])


@pytest.fixture
def other_disk(archive):
    require(Path("/dev/shm").is_dir(), "/dev/shm")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as name:
        give_to_server(archive.server, name)
        yield Path(name)


@pytest.mark.slow
@pytest.mark.parametrize("jobs", [1, 2])
def test_a_run_without_room_stops_and_says_what_the_rest_needs(archive, jobs):
    deliver_hours(archive, range(3))
    archive.cli("install", "--min-free-gb", "1e8")

    stopped = archive.cli("backfill", "--jobs", jobs, check=False)

    assert stopped.returncode == 1 and "3 of 3 hours left" in stopped.stderr
    assert re.search(r"rest needs about .+ in the database and .+ for exports", stopped.stderr)
    assert (states(archive), exports(archive)) == ({}, {})
    assert archive.rows("SELECT action FROM history ORDER BY entry")[-2:] == [("stop",), ("call",)]
    archive.cli("install", "--min-free-gb", "0")
    archive.call(RUN_DAY)
    assert_as_if_freshly_loaded(archive)


def test_a_disk_that_fills_during_the_run_lets_the_running_hours_finish(archive):
    deliver_hours(archive, range(3))
    other = archive.connect().cursor()
    other.execute("BEGIN; SELECT _lock_hour(%s)", [hour(0)])  # So it goes into a later batch.

    with halted_before_logging(archive, hour(1)):
        call = Call(archive, RUN_DAY).wait_until_blocked()
        archive.call(MORE_THAN_ANY_DISK)

    assert call.error().pgcode == "GT001" and "1 of 3 hours left" in str(call.error())
    assert states(archive) == {1: "done", 2: "done"}


def test_the_running_hours_count_on_top_of_min_free_gb(archive):
    archive.call("UPDATE settings SET min_free_gb = 0")
    with deliver(archive, "cga", hour(0), []).open("ab") as sparse:
        sparse.truncate(shutil.disk_usage(archive.output).free)

    assert "1 of 1 hours left" in failure(archive, RUN_DAY)


def test_with_nothing_to_do_a_full_disk_is_no_error(archive):
    deliver_hours(archive, [0])
    archive.call(RUN_DAY)
    archive.call(MORE_THAN_ANY_DISK)
    assert "nothing new" in archive.call(RUN_DAY)[-1]


def test_the_exports_disk_counts_only_while_exports_are_on(archive, other_disk):
    deliver_hours(archive, [0])
    archive.call("UPDATE settings SET output_dir = %s", str(other_disk))
    archive.call(MORE_THAN_ANY_DISK)
    message = failure(archive, RUN_DAY)
    own_disk = "(staging, WAL) has" if ON_CLUSTER else "(final_db, staging, WAL) has"
    assert f"{other_disk} (exports) has" in message and own_disk in message

    archive.call("UPDATE settings SET export_format = 'off'")
    assert "exports" not in failure(archive, RUN_DAY)


@pytest.mark.one_server("Citus refuses SET TABLESPACE")
def test_the_tablespace_of_final_db_counts(archive, other_disk):
    deliver_hours(archive, [0])
    archive.call(f"CREATE TABLESPACE {archive.name} LOCATION '{other_disk}'")
    try:
        archive.call(f"ALTER TABLE final_db SET TABLESPACE {archive.name}")
        archive.call(MORE_THAN_ANY_DISK)
        assert f"{other_disk} (final_db) has" in failure(archive, RUN_DAY)
    finally:
        archive.call("ALTER TABLE final_db SET TABLESPACE pg_default")
        archive.call(f"DROP TABLESPACE {archive.name}")


@pytest.mark.slow
@pytest.mark.parametrize("work", ["import_table('public.earlier')", "index_months()"])
def test_an_import_and_indexing_stop_too(archive, work):
    deliver_hours(archive, [0])
    archive.call(RUN_DAY)
    archive.call("CREATE TABLE public.earlier AS TABLE final_db")
    archive.call(MORE_THAN_ANY_DISK)

    assert "The rest needs" in failure(archive, f"CALL {work}")
    assert archive.rows("SELECT * FROM verify()") == []

    archive.call("UPDATE settings SET min_free_gb = DEFAULT")
    archive.call(f"CALL {work}")


@pytest.mark.slow
def test_a_restore_stops_too_and_counts_its_rows_as_growth(archive):
    deliver_hours(archive, [0])
    archive.call(RUN_DAY)
    archive.call(MORE_THAN_ANY_DISK)
    archive.call(RETIRE)

    assert re.search(r"needs about [1-9].* in the database\n", failure(archive, RESTORE))

    archive.call("UPDATE settings SET min_free_gb = DEFAULT")
    archive.call(RESTORE)
    assert_as_if_freshly_loaded(archive)


@pytest.mark.slow
@pytest.mark.parametrize("jobs", [1, 3])
def test_a_run_stops_after_twenty_failures_in_a_row(archive, jobs):
    deliver_hours(archive, range(45))
    archive.output.chmod(0o555)

    message = failure(archive, "CALL run_range(p_jobs => %s)", jobs)

    assert "20 hours in a row failed" in message and str(archive.output) in message
    assert 20 <= len(states(archive)) < 20 + jobs
    archive.output.chmod(0o755)
    archive.call("CALL run_range()")
    assert_as_if_freshly_loaded(archive)


@pytest.mark.slow
def test_bad_files_and_failures_that_are_not_in_a_row_stop_nothing(archive):
    deliver_hours(archive, range(44))
    for number in range(21):
        write(archive.data / f"sbg/2020_9_11_{number:02}.csv.gz", b"no gzip")
    for number in {*range(21, 43)} - {30}:
        (archive.output / f"{hour(number):%Y_%m_%d_%H}.csv").mkdir()

    assert failure(archive, "CALL run_range()").startswith("42 hours are unfinished")


@pytest.mark.slow
def test_a_dry_run_estimates_from_the_hours_loaded_so_far(archive):
    for number in range(4):
        at = hour(24 * number)
        deliver(archive, "sbg", at, tweets(range(3000), "a long text " * 60, at=at))
    assert "Load a day first" in archive.cli("backfill", "--dry-run").stdout
    archive.call(RUN_DAY)
    size = "citus_total_relation_size" if ON_CLUSTER else "pg_total_relation_size"
    stored = f"SELECT {size}('final_db_2020_09') + pg_table_size('_file_ids')"
    before = archive.value(stored), sum(map(len, exports(archive).values()))

    estimate = json.loads(archive.cli("backfill", "--dry-run", "--json").stdout)["estimate"]
    archive.call(MORE_THAN_ANY_DISK)
    assert "A run would stop early" in archive.cli("backfill", "--dry-run").stdout
    archive.call("UPDATE settings SET min_free_gb = DEFAULT")
    archive.call("CALL run_range()")

    assert (estimate["hours"], estimate["based_on_hours"], estimate["shortage"]) == (3, 1, None)
    assert estimate["seconds"] > 0
    grown = archive.value(stored) - before[0], sum(map(len, exports(archive).values())) - before[1]
    assert (estimate["database_bytes"], estimate["export_bytes"]) == pytest.approx(grown, rel=0.15)
