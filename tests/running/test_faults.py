"""After any fault there is no partial hour or export, and a rerun gives the undisturbed result."""

import shutil

import pytest
from psycopg2.errors import QueryCanceled

from support.archive import wait_until
from support.deliveries import deliver, file_name, hour, tweets
from support.interference import (
    Call,
    feeders,
    halted_at_opening,
    halted_before_logging,
    kill_feeders,
)
from support.outcomes import RUN_DAY, assert_as_if_freshly_loaded, exports, failure, states, texts


@pytest.fixture
def delivered(archive):
    """Three hours. Hour n has the tweets 10n to 10n + 2."""
    for number in range(3):
        deliver(archive, "sbg", hour(number), tweets([10 * number, 10 * number + 1]))
        deliver(archive, "cga", hour(number), tweets([10 * number + 1, 10 * number + 2]))
    return archive


def assert_only_whole_hours(archive, numbers):
    assert [
        number for number, state in sorted(states(archive).items()) if state == "done"
    ] == numbers
    assert set(texts(archive)) == {10 * number + each for number in numbers for each in range(3)}
    published = {path.name for path in archive.output.glob("2020*")}
    assert published == {f"2020_09_11_{number:02}.csv" for number in numbers}


def assert_a_rerun_mends_all(archive):
    archive.call(RUN_DAY)
    assert_as_if_freshly_loaded(archive)
    assert_only_whole_hours(archive, [0, 1, 2])
    wait_until(lambda: not feeders(archive))


def killed_between_two_files(archive, statement):
    with halted_at_opening(archive.data / file_name("cga", hour(0))) as wait_for_feeder:
        call = Call(archive, statement)
        wait_for_feeder()
        kill_feeders(archive)
    return call.error()


def test_a_feeder_that_is_killed_fails_a_step(delivered):
    error = killed_between_two_files(delivered, "CALL promote_hour('2020-09-11')")

    assert "the feeder stopped before it had delivered every row" in str(error)
    assert_only_whole_hours(delivered, [])
    assert_a_rerun_mends_all(delivered)


@pytest.mark.slow
def test_a_run_whose_feeder_is_killed_reads_the_hour_again(delivered):
    assert killed_between_two_files(delivered, RUN_DAY) is None
    assert_as_if_freshly_loaded(delivered)


def test_a_feeder_that_cannot_start_is_explained(delivered):
    delivered.call("UPDATE settings SET feeder_command = '{/no/such/python}'")

    assert "/no/such/python" in failure(delivered, RUN_DAY)


def test_a_cancelled_call_keeps_its_finished_hours_and_its_connection_can_go_on(delivered):
    with halted_before_logging(delivered, hour(1)):
        call = Call(delivered, RUN_DAY).wait_until_blocked()
        call.connection.cancel()
        assert isinstance(call.error(), QueryCanceled)

    assert_only_whole_hours(delivered, [0])
    deliver(delivered, "cga", hour(2), tweets([21, 22], "changed after it was read ahead"))
    call.connection.cursor().execute(RUN_DAY)
    assert_as_if_freshly_loaded(delivered)


def test_a_call_that_is_cancelled_while_it_reads_goes_no_further(delivered):
    with halted_at_opening(delivered.data / file_name("cga", hour(0))) as wait_for_feeder:
        call = Call(delivered, RUN_DAY)
        wait_for_feeder()
        call.connection.cancel()

    assert isinstance(call.error(), QueryCanceled)
    assert (states(delivered), exports(delivered)) == ({}, {})
    assert_a_rerun_mends_all(delivered)


@pytest.mark.slow
def test_a_server_that_stops_at_once_keeps_whole_hours(delivered):
    with halted_before_logging(delivered, hour(1)):
        call = Call(delivered, RUN_DAY).wait_until_blocked()
        delivered.server.stop("immediate")
        delivered.server.start()
    assert call.error()
    delivered.disconnect()

    assert_only_whole_hours(delivered, [0])
    assert_a_rerun_mends_all(delivered)


@pytest.mark.slow
@pytest.mark.parametrize("export_format", ["csv", "csv.gz"])
def test_an_unwritable_output_folder_fails_every_hour(delivered, export_format):
    delivered.call("UPDATE settings SET export_format = %s", export_format)
    delivered.output.chmod(0o555)

    assert str(delivered.output) in failure(delivered, RUN_DAY)

    assert_only_whole_hours(delivered, [])
    delivered.output.chmod(0o755)
    delivered.call("UPDATE settings SET export_format = 'csv'")
    assert_a_rerun_mends_all(delivered)


@pytest.mark.slow
@pytest.mark.parametrize("export_format", ["csv", "csv.gz"])
def test_a_full_disk_fails_the_hour_and_keeps_its_earlier_export(delivered, export_format):
    delivered.call(RUN_DAY)
    before = exports(delivered), texts(delivered)
    deliver(delivered, "sbg", hour(1), tweets([10, 11], "changed"))
    without_room = ["/bin/sh", "-c", 'ulimit -f 0; exec "$@"', "sh"]
    delivered.call(
        "UPDATE settings SET export_format = %s, feeder_command = %s || feeder_command",
        export_format,
        without_room,
    )

    assert f"cannot write the export to {delivered.output}" in failure(delivered, RUN_DAY)

    assert (exports(delivered), texts(delivered)) == before
    delivered.call("UPDATE settings SET export_format = 'csv', feeder_command = feeder_command[5:]")
    assert_a_rerun_mends_all(delivered)


@pytest.mark.slow
def test_an_hour_whose_export_cannot_be_put_in_place_is_rolled_back(delivered):
    obstacle = delivered.output / "2020_09_11_01.csv"
    obstacle.mkdir()

    assert f"cannot publish {obstacle}" in failure(delivered, RUN_DAY)

    obstacle.rmdir()
    assert_only_whole_hours(delivered, [0, 2])
    assert_a_rerun_mends_all(delivered)


@pytest.mark.parametrize(
    "fault", ["missing", "bare mount point", "unreadable", "unreadable year", "dangling year"]
)
def test_a_data_folder_that_cannot_be_listed_is_an_error_and_no_empty_day(archive, fault):
    year = archive.data / "sbg/2020"
    match fault:
        case "missing":
            shutil.rmtree(archive.data)
        case "bare mount point":
            for feed in ("cga", "sbg"):
                (archive.data / feed).rmdir()
        case "unreadable":
            archive.data.chmod(0)
        case "unreadable year":
            year.mkdir(mode=0)
        case "dangling year":
            year.symlink_to("/no/such/disk")

    for call in (RUN_DAY, "CALL load_hour('2020-09-11')"):
        assert f"cannot list the data folder: {archive.data}" in failure(archive, call)


def test_a_feeds_folder_may_be_absent_only_until_it_has_been_used(archive):
    (archive.data / "cga").rmdir()
    assert "WARNING:  the data folder has no cga/" in archive.call(RUN_DAY)

    path = deliver(archive, "cga", hour(0), [])
    archive.call(RUN_DAY)
    shutil.rmtree(path.parent)

    assert f"{path.parent} is gone" in failure(archive, RUN_DAY)


def test_a_day_without_files_says_so(delivered):
    notices = delivered.call("CALL run_day('2020-09-12')")

    assert notices == ["NOTICE:  no files from 2020-09-12 00:00 to 2020-09-12 23:00"]
    assert (states(delivered), exports(delivered)) == ({}, {})
