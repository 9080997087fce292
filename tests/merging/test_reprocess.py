"""reprocess removes the tweets that the files have lost, and no others."""

import json

import pytest

from support.deliveries import DAY, deliver, file_name, hour, tweet, tweets
from support.forgetting import forget_users
from support.outcomes import RUN_DAY, assert_as_if_freshly_loaded, failure, lasting, states, texts
from support.rot import rot_gzip

REPROCESS_HOUR = "CALL reprocess_hour('2020-09-11 00:00')"
PREVIEW = "SELECT hour, added, changed, removed, error FROM preview_reprocess('2020-09-11')"


@pytest.fixture
def withdrawn(archive):
    """The winning file of hour 0 now has only its header, and other files have some copies."""
    deliver(archive, "sbg", hour(0), tweets([1, 2, 3, 4], "withdrawn"))
    deliver(archive, "cga", hour(0), tweets([2, 3], "cga 0"))
    deliver(archive, "sbg", hour(1), tweets([3, 5], "sbg 1"))
    deliver(archive, "cga", hour(2), tweets([2, 3, 4, 5], "cga 2"))
    archive.call(RUN_DAY)
    deliver(archive, "sbg", hour(0), [])
    return archive


def test_the_next_best_copy_takes_the_place_of_each_removed_row(withdrawn):
    [notice] = withdrawn.call(REPROCESS_HOUR)

    assert texts(withdrawn) == {2: "cga 0", 3: "sbg 1", 4: "cga 2", 5: "sbg 1"}
    assert "0 added, 3 changed, 1 removed" in notice
    assert_as_if_freshly_loaded(withdrawn)


@pytest.mark.slow
@pytest.mark.parametrize("fate", ["gone", "changed", "unreadable"])
def test_reprocess_refuses_and_names_a_successors_file_that_it_cannot_trust(withdrawn, fate):
    before = lasting(withdrawn)
    name = file_name("cga", hour(2))
    match fate:
        case "gone":
            (withdrawn.data / name).unlink()
        case "changed":
            deliver(withdrawn, "cga", hour(2), tweets([2, 3, 4, 5], "edited"))
        case "unreadable":
            (withdrawn.data / name).chmod(0)

    assert name in failure(withdrawn, REPROCESS_HOUR)
    assert lasting(withdrawn) == before


@pytest.mark.slow
def test_two_hours_that_need_each_others_changed_files_are_reprocessed_together(archive):
    for number in (0, 1):
        deliver(archive, "sbg", hour(number), [tweet(number)])
        deliver(archive, "cga", hour(number), [tweet(1 - number)])
    archive.call(RUN_DAY)
    for number in (0, 1):
        deliver(archive, "sbg", hour(number), [])
    deliver(archive, "cga", hour(0), [tweet(1, "edited")])
    deliver(archive, "cga", hour(1), [])
    assert "have another copy in" in failure(archive, REPROCESS_HOUR)
    assert archive.value("SELECT sum(removed) FROM preview_reprocess('2020-09-11')") == 1

    archive.call("CALL reprocess('2020-09-11')")

    assert texts(archive) == {1: "edited"}
    assert_as_if_freshly_loaded(archive)


@pytest.mark.slow
def test_a_successor_is_read_again_as_it_was_loaded(archive):
    swapped = tweets(range(10), latitude=-118.0, longitude=34.0)
    deliver(archive, "sbg", hour(0), [tweet(1)])
    path = deliver(archive, "cga", hour(1), [*swapped, tweet(1, "repeat"), *[b"torn\n"] * 20])
    archive.call("CALL accept_file(%s)", str(path))
    archive.call(RUN_DAY)
    deliver(archive, "sbg", hour(0), [])

    archive.call(REPROCESS_HOUR)

    assert archive.rows("SELECT DISTINCT tweet_text, latitude FROM final_db") == [("hello", 34)]
    assert archive.rows("SELECT hour, count(*) FROM rejects GROUP BY 1") == [(hour(1), 20)]


@pytest.mark.slow
def test_the_preview_tells_what_reprocess_then_does_and_changes_nothing(withdrawn):
    deliver(withdrawn, "sbg", hour(3), [tweet(6)])
    before = lasting(withdrawn), states(withdrawn)

    preview = withdrawn.rows(PREVIEW)

    assert (lasting(withdrawn), states(withdrawn)) == before
    assert [row[1:4] for row in preview] == [(0, 3, 1), (0, 0, 0), (0, 0, 0), (1, 0, 0)]
    withdrawn.call("CALL reprocess('2020-09-11')")
    done = "SELECT hour, added, changed, removed, error FROM hour_status ORDER BY hour"
    assert withdrawn.rows(done) == preview


@pytest.mark.slow
def test_the_preview_tells_of_a_refusal(withdrawn):
    (withdrawn.data / file_name("sbg", hour(1))).unlink()

    errors = [error for *_, error in withdrawn.rows(PREVIEW)]

    assert "have another copy in" in errors[0] and "is gone" in errors[1] and errors[2] is None


@pytest.mark.slow
def test_reprocess_of_a_day_leaves_the_next_day_alone(archive):
    for number in (23, 24):
        deliver(archive, "sbg", hour(number), [tweet(number)])
    archive.call("CALL run_range()")
    for number in (23, 24):
        deliver(archive, "sbg", hour(number), [])

    archive.call("CALL reprocess('2020-09-11')")
    assert set(texts(archive)) == {24}

    archive.call("CALL reprocess('2020-09-11', '2020-09-12')")
    assert texts(archive) == {}


@pytest.mark.slow
def test_reprocessing_unchanged_files_rewrites_no_row_and_brings_back_a_lost_export(withdrawn):
    withdrawn.call(REPROCESS_HOUR)
    versions = "SELECT xmin::text, ctid FROM final_db ORDER BY message_id"
    before = withdrawn.rows(versions)
    (withdrawn.output / "2020_09_11_01.csv").unlink()

    withdrawn.call("CALL reprocess('2020-09-11')")

    assert withdrawn.rows(versions) == before
    assert_as_if_freshly_loaded(withdrawn)


def test_a_changed_file_that_is_bad_succeeds_no_row(archive):
    deliver(archive, "sbg", hour(0), tweets([1, 2], "sbg"))
    deliver(archive, "cga", hour(1), tweets([1, 2], "cga"))
    archive.call(RUN_DAY)
    deliver(archive, "sbg", hour(0), [])
    deliver(archive, "cga", hour(1), [tweet(1, "from a bad file"), *[b"torn\n"] * 50])

    assert "have another copy in" in failure(archive, "CALL reprocess('2020-09-11')")

    assert texts(archive) == {1: "sbg", 2: "sbg"}


def test_a_rotten_file_without_a_logged_checksum_costs_no_tweet(withdrawn):
    withdrawn.call("UPDATE _files SET checksum = NULL")  # As 0.1.0 logged them.
    rot_gzip(withdrawn.data / file_name("sbg", hour(1)))
    before = lasting(withdrawn)

    assert file_name("sbg", hour(1)) in failure(withdrawn, REPROCESS_HOUR)
    assert lasting(withdrawn) == before


@pytest.mark.slow
def test_a_changed_file_brings_in_no_tweet_of_a_forgotten_user(archive):
    deliver(archive, "sbg", hour(0), [tweet(1, "sbg")])
    deliver(archive, "cga", hour(1), [tweet(1, "cga")])
    archive.call(RUN_DAY)
    forget_users(archive, 7)
    deliver(archive, "sbg", hour(0), [])
    deliver(archive, "cga", hour(1), [tweet(1, "forgotten", user_id=7)])
    deliver(archive, "sbg", hour(1), [b"torn\n"])

    failure(archive, "CALL reprocess('2020-09-11', p_jobs => 1)")
    assert texts(archive) == {1: "sbg"}

    deliver(archive, "sbg", hour(1), [])
    archive.call("CALL reprocess_hour(%s)", hour(1))
    archive.call(REPROCESS_HOUR)
    assert texts(archive) == {}


def test_an_export_that_was_set_aside_is_never_replaced(archive):
    deliver(archive, "sbg", hour(0), [tweet(1)])
    archive.call(RUN_DAY)
    archive.call("INSERT INTO final_db (message_id) SELECT message_id + 1 FROM final_db")
    for name in ("05.csv", "05.csv.extra", "06.csv"):
        (archive.output / f"2020_09_11_{name}").write_text(name)

    assert "05.csv.extra" in failure(archive, "CALL reprocess('2020-09-11')")

    kept = {path.name[11:]: path.read_text() for path in archive.output.glob("*_0[56].*")}
    assert kept == {"05.csv": "05.csv", "05.csv.extra": "05.csv.extra", "06.csv.extra": "06.csv"}
    assert set(texts(archive)) == {1}


@pytest.mark.slow
def test_an_hour_whose_changed_file_stood_in_is_unfinished_until_it_is_merged(archive):
    deliver(archive, "sbg", hour(0), tweets([1, 2], "sbg"))
    deliver(archive, "cga", hour(1), tweets([1, 2], "cga"))
    archive.call(RUN_DAY)
    deliver(archive, "sbg", hour(0), [])
    changed = deliver(archive, "cga", hour(1), [tweet(1, "edited")])
    deliver(archive, "sbg", hour(1), [b"torn\n"])
    failure(archive, "CALL reprocess('2020-09-11')")
    for path in (changed, archive.data / "sbg/2020_9_11_01.csv.gz"):
        path.replace(path.with_name(".keep"))

    assert "is gone" in failure(archive, RUN_DAY)


def test_a_refused_reprocess_is_not_summed_up_with_the_earlier_load(archive):
    deliver(archive, "sbg", hour(0), [tweet(1)])
    moved = deliver(archive, "cga", hour(0), [tweet(2)])
    archive.call(RUN_DAY)
    moved.replace(moved.with_name(".keep"))

    summary = json.loads(archive.cli("reprocess", DAY, "--json", check=False).stdout)

    assert (summary["hours"]["done"], summary["hours"]["held"], summary["added"]) == (0, 1, 0)
    assert moved.name in summary["unfinished"][0]["error"]
