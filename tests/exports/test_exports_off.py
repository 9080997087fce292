"""While exports are off, none is left outdated. Once they are on, a run writes what is owed."""

import os

import pytest

from support.deliveries import deliver, file_name, hour, tweet, tweets
from support.interference import Call, halted_before_logging
from support.outcomes import RUN_DAY, assert_as_if_freshly_loaded, exports, failure
from support.released import restore

REPROCESS = "CALL reprocess('2020-09-11')"


def set_exports(archive, export_format):
    archive.call("UPDATE settings SET export_format = %s", export_format)


def names(archive):
    return {name.removeprefix("2020_09_11_") for name in exports(archive)}


@pytest.fixture
def delivered(archive):
    for number in range(3):
        deliver(archive, "sbg", hour(number), tweets([10 * number, 10 * number + 1]))
    return archive


@pytest.mark.parametrize("export_format", ["csv", "csv.gz"])
def test_only_an_outdated_export_is_renamed_and_later_written_again(delivered, export_format):
    set_exports(delivered, export_format)
    delivered.call(RUN_DAY)
    set_exports(delivered, "off")
    deliver(delivered, "sbg", hour(0), [tweet(0)])
    deliver(delivered, "sbg", hour(1), tweets([10, 11, 12]))

    delivered.call(REPROCESS)
    assert names(delivered) == {
        f"00.{export_format}.stale",
        f"01.{export_format}.stale",
        f"02.{export_format}",
    }
    assert delivered.rows("SELECT * FROM verify()") == []
    assert "nothing new" in delivered.call(RUN_DAY)[-1]

    set_exports(delivered, "csv")
    assert delivered.rows("SELECT hour FROM pending_hours()") == [(hour(0),), (hour(1),)]
    assert delivered.rows("SELECT hour, problem FROM verify() WHERE detail ~ 'next run'") == [
        (hour(0), "missing export"),
        (hour(1), "missing export"),
    ]
    delivered.call(RUN_DAY)
    assert names(delivered) == {"00.csv", "01.csv", f"02.{export_format}"}
    assert delivered.rows("SELECT * FROM verify()") == []
    assert "nothing new" in delivered.call(RUN_DAY)[-1]


def test_skipped_exports_are_written_where_the_files_are_present(delivered):
    deliver(delivered, "cga", hour(1), [tweet(12)])
    set_exports(delivered, "off")
    delivered.call(RUN_DAY)
    away = (delivered.data / file_name("sbg", hour(1))).rename(delivered.folder / "away")

    set_exports(delivered, "csv")
    delivered.call("CALL run_day('2020-09-11', p_jobs => 2)")
    assert names(delivered) == {"00.csv", "02.csv"}

    away.rename(delivered.data / file_name("sbg", hour(1)))
    delivered.call(RUN_DAY)
    assert_as_if_freshly_loaded(delivered)


def test_an_export_that_a_consumer_took_comes_back_only_with_something_new(delivered):
    delivered.call(RUN_DAY)
    for name in exports(delivered):
        (delivered.output / name).unlink()
    set_exports(delivered, "off")
    deliver(delivered, "sbg", hour(1), tweets([10, 11], "changed"))
    delivered.call(REPROCESS)

    set_exports(delivered, "csv")
    delivered.call(RUN_DAY)
    assert names(delivered) == {"01.csv"}

    (delivered.output / "2020_09_11_01.csv").unlink()
    delivered.call(RUN_DAY)
    assert names(delivered) == set()


def test_verify_finds_a_wrong_export_while_exports_are_off_and_reprocess_renames_it(delivered):
    delivered.call(RUN_DAY)
    set_exports(delivered, "off")
    (delivered.output / "2020_09_11_00.csv").write_text("wrong")

    assert delivered.rows("SELECT hour, problem FROM verify()") == [(hour(0), "altered export")]
    delivered.call(REPROCESS)
    assert names(delivered) == {"00.csv.stale", "01.csv", "02.csv"}


def test_an_hour_that_is_held_keeps_its_export(delivered):
    delivered.call(RUN_DAY)
    before = exports(delivered)
    set_exports(delivered, "off")
    deliver(delivered, "sbg", hour(0), [tweet(0)])

    assert "held" in failure(delivered, RUN_DAY)
    assert exports(delivered) == before


@pytest.mark.slow
def test_an_export_that_the_first_release_left_outdated_is_written_again(uninstalled):
    stored = restore(uninstalled, "8a50995-in_use")
    before = exports(stored)
    outdated = stored.output / "2020_09_11_00.csv"
    outdated.write_text("as it was before a reprocess with exports off")
    os.utime(outdated, (0, outdated.stat().st_mtime - 10 * 365 * 86400))
    taken = stored.output / "2020_09_11_01.csv"
    taken.unlink()

    stored.cli("install")
    stored.cli("backfill", check=False)

    del before[taken.name]
    assert exports(stored) == before
    assert stored.rows("SELECT hour FROM history WHERE state = 'done'") == [(hour(0),)]


def test_a_run_sweeps_the_drafts_whose_hour_nobody_holds(delivered):
    with halted_before_logging(delivered, hour(0)):
        call = Call(delivered, RUN_DAY).wait_until_blocked()
        delivered.call("CALL run_day('2021-01-01')")
        assert names(delivered) == {".2020_09_11_00.draft"}
        delivered.call("SELECT pg_terminate_backend(%s, 60000)", call.pid)
    assert call.error()

    delivered.call("CALL run_day('2021-01-01')")
    assert names(delivered) == set()


def test_status_counts_an_owed_export_as_pending(archive):
    archive.call("UPDATE settings SET export_format = 'off'")
    deliver(archive, "sbg", hour(0), [tweet(1)])
    archive.call(RUN_DAY)
    archive.call("UPDATE settings SET export_format = 'csv'")

    status = archive.value("SELECT status()")

    assert status["folder"]["pending_hours"] == 1 == len(archive.rows("SELECT pending_hours()"))
    assert any("pending hours" in alert for alert in status["alerts"])
