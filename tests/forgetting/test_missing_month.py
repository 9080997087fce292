"""Forgetting in a month that final_db lacks, and that the metrics cannot count again yet."""

from datetime import timedelta

import pytest

from support.deliveries import deliver, hour, tweet, tweet_id
from support.forgetting import forget, forget_users, readable_with, reads_files
from support.outcomes import RUN_DAY
from support.retirement import RESTORE, RETIRE

NAMES = "SELECT user_name FROM users WHERE user_name IS NOT NULL ORDER BY 1"
REOPEN = """SELECT _advance_job(_open_job('restore', 1, NULL, '{"month": "2020-09-01"}'))"""


def load(archive):
    records = [
        tweet(1, user_id=7, user_name="secret name", user_location="secret town"),
        tweet(2, user_id=8, user_name="same second"),
        tweet(3, at=hour(0) + timedelta(seconds=1), user_id=9, user_name="next second"),
    ]
    path = deliver(archive, "sbg", hour(0), records)
    (path.parent / ".keep").touch()
    archive.call(RUN_DAY)
    archive.call("CALL refresh_metrics()")
    return path


@pytest.mark.slow
@pytest.mark.parametrize(
    "steps",
    [
        [RETIRE],
        [RETIRE, REOPEN],
        ["DROP TABLE final_db_2020_09"],
    ],
    ids=["retired", "partly restored", "dropped"],
)
def test_a_profile_that_came_from_the_tweet_goes_at_once(archive, steps):
    path = load(archive)
    for step in steps:
        archive.call(step)
    away = path.rename(archive.folder / path.name)

    forget(archive, 1)

    assert readable_with(archive, "secret") == []
    assert archive.rows(NAMES) == [("next second",), ("same second",)]

    away.rename(path)
    archive.call(RESTORE)
    archive.call("CALL refresh_metrics()")
    assert archive.rows(NAMES) == [("next second",), ("same second",)]


@pytest.mark.slow
@pytest.mark.parametrize("is_older", [False, True], ids=["counted today", "by an earlier release"])
def test_without_rows_and_export_only_an_older_profile_goes_by_its_second(archive, is_older):
    load(archive)
    if is_older:
        archive.call("UPDATE _counted_users SET profile_ids = NULL")
    archive.call("DROP TABLE final_db_2020_09")
    (archive.output / "2020_09_11_00.csv").unlink()
    forget_users(archive, 9)  # The hour's other users keep their places in its arrays.

    forget(archive, 1)

    assert archive.rows(NAMES) == ([] if is_older else [("same second",)])


def test_a_profile_goes_only_with_the_very_tweet_that_it_came_from(archive):
    records = [tweet(n, user_id=7 + n % 2, user_name=f"name {n}") for n in range(1, 5)]
    deliver(archive, "sbg", hour(0), records)
    for step in [RUN_DAY, "CALL refresh_metrics()", "DROP TABLE final_db_2020_09"]:
        archive.call(step)

    forget(archive, 1, 4)

    assert archive.rows(NAMES) == [("name 3",)]
    sources = "SELECT unnest(user_ids), unnest(profile_ids) FROM _counted_users ORDER BY 1"
    assert archive.rows(sources) == [("7", None), ("8", tweet_id(3))]


@pytest.mark.slow
@pytest.mark.parametrize("unknown", [[], range(100, 120)], ids=["one tweet", "a list"])
def test_no_note_on_a_retired_month_ties_a_user_to_an_erased_tweet(archive, unknown):
    user = 1173682087946698241
    user_ids = [user, repr(float(user)), user - 1, 8, 8]
    deliver(archive, "sbg", hour(0), [tweet(n, user_id=each) for n, each in enumerate(user_ids, 1)])
    archive.call(RUN_DAY)
    archive.call(RETIRE)
    notes = "SELECT user_id, unnest(ids) FROM _retired_authors ORDER BY 2"
    others = [(str(user - 1), tweet_id(3)), ("8", tweet_id(5))]

    forget_users(archive, user)
    forget(archive, 4, *unknown)
    assert archive.rows(notes) == others

    archive.call("INSERT INTO _unnoted_hours VALUES (%s)", hour(0))
    assert reads_files(forget_users(archive, 9))
    assert archive.rows(notes) == others


def test_a_detached_month_is_counted_again_once_it_is_attached(archive):
    load(archive)
    archive.call("ALTER TABLE final_db DETACH PARTITION final_db_2020_09")

    forget(archive, 1)

    assert archive.rows(NAMES) == [("next second",), ("same second",)]
    assert not archive.value("SELECT is_current FROM metrics_status")
    archive.call(archive.value("SELECT fix FROM missing_months()").partition(": ")[2])
    archive.call("CALL refresh_metrics()")
    assert archive.rows(NAMES) == [("next second",), ("same second",)]
    assert archive.value("SELECT sum(tweets) FROM hourly_counts") == 2


@pytest.mark.slow
def test_no_other_profile_suffers_while_the_files_are_there(archive):
    load(archive)
    archive.call(RETIRE)

    forget(archive, 1)

    assert archive.rows(NAMES) == [("next second",), ("same second",)]
