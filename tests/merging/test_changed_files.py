"""Files that come late, grow, shrink or move. An ordinary run never removes a tweet."""

import gzip
import os

import pytest

from support.deliveries import deliver, file_name, hour, tweet, tweets, write
from support.interference import Call, halted_at_opening, halted_before_logging
from support.outcomes import RUN_DAY, assert_as_if_freshly_loaded, failure, lasting, states, texts

SALZBURG = file_name("sbg", hour(0))


@pytest.fixture
def loaded(archive):
    deliver(archive, "sbg", hour(0), tweets([1, 2], "sbg"))
    deliver(archive, "cga", hour(0), tweets([2, 3], "cga"))
    archive.call(RUN_DAY)
    return archive


def test_only_hours_with_a_new_or_changed_file_are_merged_again(loaded):
    deliver(loaded, "cga", hour(1), [tweet(4)])
    [late] = loaded.call(RUN_DAY)
    deliver(loaded, "sbg", hour(0), [tweet(1, "sbg"), tweet(2, "edited"), tweet(5)])
    [grown] = loaded.call(RUN_DAY)

    assert "01:00 done" in late
    assert "00:00 done" in grown and "1 added, 1 changed, 0 removed" in grown
    assert_as_if_freshly_loaded(loaded)


@pytest.mark.slow
def test_a_nanosecond_of_mtime_or_a_byte_of_size_is_a_new_version(loaded):
    path = loaded.data / file_name("cga", hour(0))
    earlier = path.stat().st_mtime_ns - 1

    for text in ("CGA", "CGA!"):
        deliver(loaded, "cga", hour(0), [tweet(2, "cga"), tweet(3, text)])
        os.utime(path, ns=(earlier, earlier))
        loaded.call(RUN_DAY)

        assert texts(loaded)[3] == text


@pytest.mark.slow
@pytest.mark.parametrize("left", [[2, 9], [1, 9]], ids=["its own tweet", "one that CGA has too"])
def test_an_hour_is_held_until_its_file_has_its_tweets_again(loaded, left):
    before = lasting(loaded)
    deliver(loaded, "sbg", hour(0), tweets(left, "new"))

    for call in (
        RUN_DAY,
        RUN_DAY,
        "CALL promote_hour('2020-09-11')",
        "CALL export_hour('2020-09-11')",
    ):
        message = failure(loaded, call)
        assert f"{SALZBURG} now lacks 1 of" in message and "reprocess_hour" in message
        assert (lasting(loaded), states(loaded)) == (before, {0: "held"})

    deliver(loaded, "sbg", hour(0), tweets([1, 2, 9], "new"))
    loaded.call(RUN_DAY)
    assert states(loaded) == {0: "done"}
    assert_as_if_freshly_loaded(loaded)


@pytest.mark.slow
def test_putting_back_the_very_file_releases_a_held_hour(loaded):
    backup = (loaded.data / SALZBURG).rename(loaded.folder / "backup")
    deliver(loaded, "sbg", hour(0), [])
    failure(loaded, RUN_DAY)

    backup.replace(loaded.data / SALZBURG)
    loaded.call(RUN_DAY)

    assert loaded.rows("SELECT state, error FROM hour_status") == [("done", None)]


@pytest.mark.slow
def test_a_file_that_was_moved_away_removes_nothing_and_blocks_another_merge(loaded):
    before = lasting(loaded)
    (loaded.data / SALZBURG).replace(loaded.data / "sbg/.keep")

    loaded.call(RUN_DAY)
    assert f"{SALZBURG} is gone" in failure(loaded, "CALL reprocess('2020-09-11')")
    assert (lasting(loaded), states(loaded)) == (before, {0: "done"})

    deliver(loaded, "cga", hour(0), tweets([1, 2, 3, 4]))
    assert f"{SALZBURG} is gone" in failure(loaded, RUN_DAY)
    assert (lasting(loaded), states(loaded)) == (before, {0: "held"})


def test_a_file_may_be_compressed_renamed_or_split(loaded):
    plain = loaded.data / file_name("cga", hour(0))
    write(loaded.data / "cga/2020/2020_09_11_00.csv.gz", gzip.compress(plain.read_bytes()))
    plain.unlink()
    deliver(loaded, "sbg", hour(0), [tweet(1, "sbg")])
    deliver(loaded, "sbg", hour(0), [tweet(2, "sbg")], "sbg/2020_9_11_00.csv")

    loaded.call(RUN_DAY)

    assert_as_if_freshly_loaded(loaded)
    assert loaded.value("SELECT count(*) FROM file_log") == 3


def test_the_sign_of_a_zero_is_a_change_like_any_other(archive):
    for latitude in ("0.0", "-0.0"):
        deliver(archive, "sbg", hour(0), [tweet(1, latitude=latitude)])
        archive.call(RUN_DAY)
    assert archive.value("SELECT latitude::text FROM final_db") == "-0"


def test_a_file_that_changes_while_it_is_read_is_read_again(archive):
    path = deliver(archive, "cga", hour(0), [tweet(1)])

    with halted_at_opening(path) as wait_for_feeder:
        call = Call(archive, RUN_DAY)
        wait_for_feeder()
        os.utime(path, ns=(1, 1))

    assert call.error() is None
    assert archive.value("SELECT mtime_ns FROM file_log") == 1


def test_a_warning_of_python_does_not_hide_that_a_file_has_changed(archive):
    warn = ["sh", "-c", 'echo a warning >&2; exec "$0" "$@"']
    archive.call("UPDATE settings SET feeder_command = %s || feeder_command", warn)
    deliver(archive, "sbg", hour(0), [tweet(1, "stale")])

    with halted_before_logging(archive, hour(0)):
        call = Call(archive, RUN_DAY).wait_until_blocked()
        deliver(archive, "sbg", hour(0), [tweet(1, "fresh")])

    assert call.error() is None
    assert_as_if_freshly_loaded(archive)


@pytest.mark.slow
@pytest.mark.parametrize("export_format", ["csv", "off"])
@pytest.mark.parametrize("at_first", ["sound", "cut"])
def test_a_file_that_changes_between_its_reading_and_its_turn_is_read_again(
    archive, export_format, at_first
):
    archive.call("UPDATE settings SET export_format = %s", export_format)
    deliver(archive, "sbg", hour(0), [tweet(1)])
    path = deliver(archive, "sbg", hour(1), [tweet(2, "stale")])
    deliver(archive, "sbg", hour(2), [tweet(3, "last")])
    if at_first == "cut":
        path.write_bytes(path.read_bytes()[:-9])

    with halted_before_logging(archive, hour(0)):
        call = Call(archive, RUN_DAY).wait_until_blocked()
        deliver(archive, "sbg", hour(1), [tweet(2, "fresh")])

    assert call.error() is None
    assert [texts(archive)[number] for number in (2, 3)] == ["fresh", "last"]
    assert archive.rows("SELECT state FROM history WHERE hour IS NOT NULL") == [("done",)] * 3
