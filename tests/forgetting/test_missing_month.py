"""Forgetting in a month that final_db lacks, and that the metrics cannot count again yet."""

from datetime import timedelta

import pytest

from support.deliveries import deliver, hour, tweet
from support.forgetting import forget, readable_with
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


def test_without_rows_and_export_every_profile_of_that_second_is_emptied(archive):
    load(archive)
    archive.call("DROP TABLE final_db_2020_09")
    (archive.output / "2020_09_11_00.csv").unlink()

    forget(archive, 1)

    assert archive.rows(NAMES) == [("next second",)]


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


def test_no_other_profile_suffers_while_the_files_are_there(archive):
    load(archive)
    archive.call(RETIRE)

    forget(archive, 1)

    assert archive.rows(NAMES) == [("next second",), ("same second",)]
