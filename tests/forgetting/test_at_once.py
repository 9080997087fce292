"""A property: however calls and loaders interleave, exactly the forgotten tweets are gone."""

import random

import pytest

from support.deliveries import DAY, deliver, hour, tweet
from support.forgetting import assert_settled, exports_with, forget_users
from support.interference import Call
from support.outcomes import RUN_DAY

pytestmark = pytest.mark.slow

USERS = [None, *range(1, 25)]


@pytest.mark.parametrize("seed", range(2))
def test_calls_and_loaders_at_once(archive, seed):
    rng = random.Random(seed)
    delivered = []

    def deliver_hours(numbers):
        """Most tweets are in several files and hours, and their copies disagree on the user."""
        for number in numbers:
            near = [hour(number + step) for step in range(3)]
            for feed in ("sbg", "cga"):
                records = [
                    tweet(rng.randrange(1, 13), at=rng.choice(near), user_id=rng.choice(USERS))
                    for _ in range(25)
                ]
                delivered.extend(records)
                deliver(archive, feed, hour(number), records)

    deliver_hours(range(0, 8, 2))
    archive.call(RUN_DAY)
    archive.call("CALL refresh_metrics()")
    forget_users(archive, 1)
    deliver_hours(range(1, 8, 2))
    ids = [each["message_id"] for each in rng.sample(delivered, 20)]
    statements = [
        f"CALL run_day('{DAY}', 2)",
        f"CALL reprocess('{DAY}')",
        "CALL forget_users('{2}', 2)",
        "CALL forget_users('{3}')",
        f"CALL forget_tweets(ARRAY{ids}, 2)",
    ]

    calls = [Call(archive, statement) for statement in rng.sample(statements, 5)]

    assert [call.error() for call in calls] == [None] * 5
    gone = {*ids, *(each["message_id"] for each in delivered if each["user_id"] in (1, 2, 3))}
    left = {message_id for (message_id,) in archive.rows("SELECT message_id FROM final_db")}
    assert left == {each["message_id"] for each in delivered} - gone
    assert not any(exports_with(archive, message_id) for message_id in gone)
    assert archive.rows("SELECT * FROM users WHERE user_id IN ('1', '2', '3')") == []
    assert_settled(archive)
