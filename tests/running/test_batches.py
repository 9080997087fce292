"""Small hours are read together, and each must end as if it had been read alone."""

import gzip

import pytest

from support.deliveries import DAY, contents, deliver, file_name, hour, tweet, tweets, write
from support.interference import Call, halted_at_opening, halted_before_logging
from support.outcomes import RUN_DAY, assert_as_if_freshly_loaded, failure, states, texts

HOURS = range(4)


@pytest.fixture
def delivered(archive):
    for number in HOURS:
        deliver(archive, "cga", hour(number), tweets([number, 10 + number], f"cga {number}"))
    return archive


def run_and_meanwhile(archive, act):
    """Act once the batch is read, and before its first hour commits. Gives the run's error."""
    with halted_before_logging(archive, hour(0)):
        call = Call(archive, RUN_DAY).wait_until_blocked()
        act()
    return call.error()


def test_a_file_that_is_accepted_after_it_was_read_is_read_again(delivered):
    name = file_name("cga", hour(2))
    write(delivered.data / name, contents("cga", [tweet(2)]).replace(b"tweet_text", b"body"))

    error = run_and_meanwhile(delivered, lambda: delivered.call("CALL accept_file(%s)", name))

    assert error is None
    assert delivered.rows("SELECT read, kept FROM file_log WHERE path = %s", name) == [(1, 1)]


def test_a_file_that_is_compressed_after_it_was_listed_loads_under_its_new_name(delivered):
    path = delivered.data / file_name("cga", hour(2))
    with halted_at_opening(delivered.data / file_name("cga", hour(0))) as wait_for_feeder:
        call = Call(delivered, RUN_DAY)
        wait_for_feeder()
        write(path.with_suffix(".csv.gz"), gzip.compress(path.read_bytes()))
        path.unlink()

    assert call.error() is None
    assert_as_if_freshly_loaded(delivered)


@pytest.mark.slow
def test_a_file_that_came_after_the_listing_is_loaded_by_the_next_run(delivered):
    assert not run_and_meanwhile(delivered, lambda: deliver(delivered, "sbg", hour(2), [tweet(2)]))

    delivered.call(RUN_DAY)

    assert_as_if_freshly_loaded(delivered)


def test_a_failed_and_a_held_hour_spare_those_around_them(delivered):
    delivered.call(RUN_DAY)
    for number in (0, 3):
        deliver(delivered, "cga", hour(number), tweets([number, 10 + number], "new"))
    write(delivered.data / file_name("cga", hour(1)), b"no header\n")
    deliver(delivered, "cga", hour(2), [tweet(2, "new")])

    assert "2 hours are unfinished" in failure(delivered, RUN_DAY)

    assert states(delivered) == {0: "done", 1: "failed", 2: "held", 3: "done"}
    assert [texts(delivered)[number] for number in HOURS] == ["new", "cga 1", "cga 2", "new"]


@pytest.mark.slow
def test_hours_of_one_batch_take_successors_from_the_same_file(archive):
    for number in range(3):
        deliver(archive, "sbg", hour(number), tweets([number, 10 + number], f"sbg {number}"))
    deliver(archive, "cga", hour(3), tweets([0, 1, 2], "cga"))
    archive.call(RUN_DAY)
    for number in range(3):
        deliver(archive, "sbg", hour(number), [tweet(10 + number, f"sbg {number}")])

    preview = archive.rows("SELECT changed, removed, error FROM preview_reprocess(%s)", DAY)
    archive.call("CALL reprocess(%s)", DAY)

    assert preview == [(1, 0, None)] * 3 + [(0, 0, None)]
    assert_as_if_freshly_loaded(archive)
    assert archive.rows("SELECT * FROM verify()") == []
