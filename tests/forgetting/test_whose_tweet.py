"""Whose tweet it is comes out the same, whether the request comes before the load or after."""

import pytest

from support.deliveries import deliver, hour, tweet, tweet_id
from support.forgetting import forget_users
from support.outcomes import RUN_DAY
from support.retirement import RETIRE

USER = 1173682087946698241
FLOAT, DOUBLE, STRANGER = repr(float(USER)), USER - 1, USER + 2
# The user id in Salzburg's copy and in the CGA's, and whether the tweet goes.
CASES = [
    (FLOAT, STRANGER, False),
    (STRANGER, FLOAT, False),
    (DOUBLE, None, False),
    (FLOAT, None, True),
    (FLOAT, USER, True),
    (USER, FLOAT, True),
    (USER, STRANGER, True),
    (STRANGER, USER, True),
    (DOUBLE, USER, True),
    (FLOAT, DOUBLE, True),
    (FLOAT, 55, True),
]


@pytest.mark.parametrize(
    "steps", [[], [RUN_DAY], [RUN_DAY, RETIRE]], ids=["new", "live", "retired"]
)
def test_the_same_tweets_go_whenever_the_request_comes(archive, steps):
    # Each case has one tweet whose copies come in the same hour, and one whose second copy is late.
    same_hour, late = list(enumerate(CASES, 1)), list(enumerate(CASES, 101))
    deliver(archive, "sbg", hour(0), [tweet(n, user_id=sbg) for n, (sbg, _, _) in same_hour + late])
    for at, cases in [(hour(0), same_hour), (hour(1), late)]:
        deliver(archive, "cga", at, [tweet(n, user_id=cga) for n, (_, cga, _) in cases if cga])
    for step in steps:
        archive.call(step)

    forget_users(archive, USER)
    archive.call(RUN_DAY)

    gone = archive.rows("SELECT unnest(ids) FROM _forgotten_tweets ORDER BY 1")
    assert gone == [(tweet_id(n),) for n, (_, _, goes) in same_hour + late if goes]
