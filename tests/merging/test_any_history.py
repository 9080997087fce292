"""A property: however the files came to be as they are, final_db is as after a fresh load."""

import random
from datetime import datetime, timedelta

import psycopg2
import pytest

from support.deliveries import deliver, file_name, tweet
from support.outcomes import assert_as_if_freshly_loaded, states

MONTHS_END = datetime(2020, 10, 1)
HOURS = [MONTHS_END + timedelta(hours=number) for number in range(-2, 2)]
FILES = [
    (feed, at, name)
    for at in HOURS
    for feed, name in [("cga", None), ("sbg", None), ("sbg", file_name("sbg", at)[:-3])]
]
HOUR = timedelta(hours=1)
UNFINISHED = "GT001"


class History:
    def __init__(self, archive, seed):
        self.archive = archive
        self.rng = random.Random(seed)
        self.files = {}

    def some_tweets(self):
        """From so few ids, of both months, that most are in several files."""
        rng = self.rng
        return [
            tweet(rng.randrange(4), f"copy {rng.getrandbits(32)}", rng.choice(HOURS))
            for _ in range(rng.randrange(7))
        ]

    def write(self, file, records):
        feed, at, name = file
        self.files[file] = records
        deliver(self.archive, feed, at, records, name)

    def deliver_or_grow(self):
        file = self.rng.choice(FILES)
        self.write(file, self.files.get(file, []) + self.some_tweets())

    def replace(self):
        self.write(self.rng.choice(list(self.files)), self.some_tweets())

    def run(self):
        ids = "SELECT message_id FROM final_db"
        before = self.archive.rows(ids)
        self.attempt("CALL run_day(%s)", self.rng.choice(HOURS).date())
        assert set(before) <= set(self.archive.rows(ids))

    def reprocess(self):
        self.attempt("CALL reprocess_hour(%s)", self.rng.choice(HOURS))

    def settle(self):
        self.attempt("CALL run_range()")
        # Only the held hours: a reprocess of all would mend what an earlier step got wrong.
        held = "SELECT min(hour), max(hour) FROM hour_status WHERE state = 'held'"
        [(first, last)] = self.archive.rows(held)
        if first:
            self.archive.call("CALL _run_hours(tsrange(%s, %s), TRUE, NULL)", first, last + HOUR)
        assert set(states(self.archive).values()) == {"done"}
        assert_as_if_freshly_loaded(self.archive)

    def attempt(self, sql, *params):
        """An hour may be held, but none may fail."""
        try:
            self.archive.call(sql, *params)
        except psycopg2.Error as error:
            assert error.pgcode == UNFINISHED
        assert "failed" not in states(self.archive).values()


@pytest.mark.parametrize("seed", range(4))
def test_any_history_of_deliveries_ends_like_a_fresh_load(archive, seed):
    history = History(archive, seed)
    steps = [history.deliver_or_grow] * 12 + [history.replace, history.run, history.reprocess] * 4
    history.rng.shuffle(steps)

    for step in [history.deliver_or_grow] * 4 + steps:
        step()

    history.settle()
