"""Runs each method on the same sample, and checks that all of them store the same tweets."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from geotweets.sample import Sample

from .alternatives.job import FINAL_DB
from .database import Database
from .results import require
from .rig import RUN_DAY, Rig

CHECKOUT = Path(__file__).parent.parent

# Compares whole rows, except where the alternatives leave the winner to chance: the counts in
# which a repeat differs, and the tweets of minute 59, which lie in the files of two hours.
DIGEST = """
SELECT count(*) || ' rows, digest ' || sum(
    hash_record_extended(
        (message_id, tweet_date, tweet_text, tweet_lang, user_id, user_name, latitude, longitude), 0
    ) # CASE WHEN tweet_date / 60000 % 60 = 59 THEN 0 ELSE hash_record_extended((
        tags, source, place, photo_url, quoted_status_id, user_location, followers, friends,
        user_favorites, status, user_lang, gps, spatialerror, reply_to_user_id, reply_to_tweet_id,
        place_id, retweets IS NULL, tweet_favorites IS NULL, data_source = '{2}'
    ), 0) END
)
FROM final_db
"""


class Race:
    def __init__(self, rig: Rig, sample: Sample) -> None:
        # Neither COPY nor DuckDB can read a bare CR, so no method gets any.
        sample = replace(sample, bare_cr_share=0)
        self.rig = rig
        self.hours = [hour.isoformat() for hour in sample.each_hour()]
        self.data_dir = rig.data_dir(sample)
        self.digests: dict[str, str] = {}

    def bare_call(self) -> float:
        with self.rig.installed(self.data_dir) as database:
            seconds = database.seconds_for(RUN_DAY)
            self.check("CALL run_day", database)
        return seconds

    def alternative(self, name: str, processes: int = 1) -> float:
        with self.plain_database() as database:
            clock = database.start_clock()
            self.run_alternative(database, name, processes)
            seconds = clock.seconds()
            self.check(f"{name} in {processes}", database)
        return seconds

    @contextmanager
    def plain_database(self) -> Iterator[Database]:
        with self.rig.empty_database() as database:
            database.execute(FINAL_DB)
            yield database

    def run_alternative(self, database: Database, name: str, processes: int = 1) -> None:
        command = [sys.executable, "-m", f"bench.alternatives.{name}", database.dsn]
        command += [str(self.data_dir), str(database.output_dir)]
        # Each takes a run of hours, since neighbours share ids and would wait for each other.
        share = len(self.hours) // processes
        workers = [
            subprocess.Popen(command + self.hours[first : first + share], cwd=CHECKOUT)
            for first in range(0, len(self.hours), share)
        ]
        exit_codes = [worker.wait() for worker in workers]
        require(not any(exit_codes), f"{name} failed.")

    def check(self, method: str, database: Database) -> None:
        exports = list(database.output_dir.glob("*.csv"))
        require(len(exports) == len(self.hours), f"{method} wrote {len(exports)} exports.")
        if method not in self.digests:
            self.digests[method] = database.value(DIGEST)
        require(len(set(self.digests.values())) == 1, f"The tweets differ: {self.digests}")
