"""A property: whatever the tweets hold and whatever damage lies between them, they arrive."""

import random
from datetime import UTC, timedelta

import pytest

from reference import COLUMNS
from support.deliveries import deliver, hour, record, tweet
from support.outcomes import RUN_DAY

AWKWARD = ['"', '""', ",", "\t", "\n", "\r", "\r\n", "\\", "\\N", "\\.", " ", "NA", "\ufeff", "'"]
TEXT_COLUMNS = ["tweet_text", "tags", "tweet_lang", "place", "user_name", "user_location"]
COUNT_COLUMNS = ["retweets", "followers", "friends", "status", "quoted_status_id"]


def any_text(rng):
    def piece():
        # Every character but NUL and the surrogates.
        code = rng.choice(
            [rng.randint(1, 127), rng.randint(128, 0xD7FF), rng.randint(0xE000, 0x10FFFF)]
        )
        return rng.choice([rng.choice(AWKWARD), chr(code)])

    text = "".join(piece() for _ in range(rng.choice([0, 1, 3, 40])))
    # After a record torn within quotes, an opening quote before these would rightly close it.
    return text.lstrip(",\t\r\n") or None


def any_tweet(rng, number):
    return (
        tweet(
            number,
            tweet_date=hour(0) + timedelta(seconds=rng.randrange(-60, 61)),
            user_id=str(rng.getrandbits(63)),
            latitude=rng.uniform(-90, 90),
            longitude=rng.uniform(-180, 180),
            data_source=None,
            gps=rng.choice([True, False, None]),
        )
        | {name: any_text(rng) for name in TEXT_COLUMNS}
        | {name: rng.choice([None, rng.getrandbits(rng.choice([8, 63]))]) for name in COUNT_COLUMNS}
    )


def any_damage(rng, feed):
    """One line: a record's start, its end, a start glued to a record, or a bad value."""
    whole = record(feed, tweet(0, "torn"))
    cut = rng.randrange(31, whole.index(b"</a>"))
    bad_value = record(feed, tweet(0) | {rng.choice(["message_id", "tweet_date", "latitude"]): "?"})
    return rng.choice([whole[:cut] + b"\n", whole[cut:], whole[:cut] + whole, bad_value])


def as_stored(feed, written):
    filled = {name for name, (_, sbg, cga) in COLUMNS.items() if (sbg if feed == "sbg" else cga)}
    row = dict.fromkeys(COLUMNS) | {name: written[name] for name in filled & written.keys()}
    row["tweet_date"] = int(written["tweet_date"].replace(tzinfo=UTC).timestamp()) * 1000
    if feed == "cga":
        row |= {"data_source": [2], "gps": True, "spatialerror": 10}
    return tuple(row.values())


@pytest.mark.parametrize("seed", range(3))
def test_every_sound_record_arrives_exactly_and_the_counts_add_up(archive, seed):
    rng = random.Random(seed)
    rows, rejects, counts = [], [], []
    for at, feed in [(hour(number), feed) for number in range(4) for feed in ("cga", "sbg")]:
        sound = [any_tweet(rng, len(rows) + place + 1) for place in range(rng.randrange(300, 600))]
        repeats = rng.sample(sound, rng.randrange(10))
        damage = [any_damage(rng, feed) for _ in range(rng.randrange(15))]
        records = rng.sample(every := sound + repeats + damage, len(every))
        deliver(archive, feed, at, records)
        rows += [as_stored(feed, each) for each in sound]
        rejects += [each for each in records if isinstance(each, bytes)]
        counts.append((len(records), len(sound), len(repeats), len(damage)))

    archive.call(RUN_DAY)

    assert archive.rows("SELECT * FROM final_db ORDER BY message_id") == rows
    logged = archive.rows("SELECT raw FROM rejects ORDER BY hour, path, line")
    assert [bytes(raw) for (raw,) in logged] == rejects
    query = "SELECT read, kept, duplicate, rejected FROM file_log ORDER BY hour, path"
    assert archive.rows(query) == counts
