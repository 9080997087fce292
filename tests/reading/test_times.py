"""How a time is spelled, and how the id checks it."""

from datetime import datetime, timedelta

import pytest

from support.deliveries import tweet, tweet_id
from support.reading import read

TEN_PAST = datetime(2020, 9, 11, 0, 10)
MS = timedelta(milliseconds=1)
ID_TIME = TEN_PAST + 700 * MS


@pytest.mark.parametrize(
    ("written", "milliseconds"),
    [
        ("2020-09-11 00:10:00", 0),
        ("2020-09-11T00:10", 0),
        ("2020-09-11T00:10:00Z", 0),
        ("2020-09-11T02:10:00+02:00", 0),
        ("2020-09-10 19:10:00-05", 0),
        ("2020-09-11 00:10:00.123", 123),
        ("2020-09-11 00:10:00.123456", 123),
        ("Fri Sep 11 00:10:00 +0000 2020", 0),
        ("Fri Sep 11 09:10:00 +0900 2020", 0),
        ("2020/9/11 0:10:00", 0),
        ("11 Sep 2020 00:10:00", 0),
        ("11-SEP-2020 00:10:00 UTC", 0),
        ("1599783000123", 123),
        ("1599783000", 0),
        ("1599783000.25", 250),
    ],
)
def test_a_time_is_read_exactly(written, milliseconds):
    for others in ([], [tweet(2)], [tweet(2, tweet_date="?")]):
        reading = read("sbg", [tweet(1, at=ID_TIME, tweet_date=written), *others])

        assert reading.column("tweet_date")[0] == TEN_PAST + milliseconds * MS
        assert reading.report["corrected_times"] == 0


@pytest.mark.parametrize("sign", [1, -1])
def test_a_time_stays_within_a_minute_is_corrected_within_48_hours_and_else_rejects(sign):
    minute, two_days = timedelta(minutes=1), timedelta(hours=48)
    times = [ID_TIME + sign * off for off in (minute, minute + MS, two_days, two_days + MS)]

    reading = read("cga", [tweet(1, at=ID_TIME, tweet_date=time) for time in times])

    assert reading.column("tweet_date") == [times[0], TEN_PAST, TEN_PAST]
    assert (reading.report["corrected_times"], reading.report["repaired"]) == (2, 0)
    assert reading.reasons == [
        f"tweet_id is more than 48 hours from the row's time: '{tweet_id(1, ID_TIME)}'"
    ]


def test_a_serial_id_needs_a_time_before_6_november_2010():
    end = datetime(2010, 11, 6)
    written = [(20, datetime(2006, 3, 21)), ("12.0", end - MS), (2**35 - 1, end - MS), (12, end)]

    reading = read("sbg", [tweet(1, message_id=key, tweet_date=time) for key, time in written])

    assert reading.column("message_id") == [20, 12, 2**35 - 1]
    assert reading.column("tweet_date") == [time for _, time in written[:3]]
    assert reading.reasons == ["message_id is too small for its time: '12'"]
