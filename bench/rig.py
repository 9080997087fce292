"""What every scenario is given: the server, sample data, fresh databases and repeats."""

import hashlib
import os
import shutil
import sys
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from uuid import uuid4

import geotweets.sample
from geotweets.database import Database as Connection
from geotweets.installer import InstallOptions, install
from geotweets.sample import Sample, write_sample
from geotweets.server import Server

from .database import Database

DAY = "2020-09-11"
RUN_DAY = f"CALL run_day('{DAY}')"
# From 05:00, so that CGA's files stay within the day when shifted five hours either way.
FIRST_HOUR = datetime.fromisoformat(f"{DAY} 05:00")


@dataclass(frozen=True)
class Rig:
    server: Server
    cache: Path
    scale: float
    repeats: int
    most_hours: int = 24

    def scaled(self, count: int) -> int:
        return max(1, round(count * self.scale))

    def sample(self, hours: int = 4, rows: int = 250_000) -> Sample:
        """Hours of one day, each with `rows` from Salzburg and a tenth as many from CGA."""
        start = FIRST_HOUR.replace(hour=min(FIRST_HOUR.hour, 24 - hours))
        return Sample(
            start, min(hours, self.most_hours), self.scaled(rows), self.scaled(rows // 10)
        )

    def data_dir(self, *samples: Sample) -> Path:
        """A folder that holds these samples, kept until they or their generator change."""
        generator = sorted(Path(geotweets.sample.__file__).parent.glob("*.py"))
        recipe = b"".join(path.read_bytes() for path in generator) + repr(samples).encode()
        folder = self.cache / hashlib.sha256(recipe).hexdigest()[:16]
        if not folder.exists():
            say("writing sample data")
            unfinished = folder.with_suffix(".unfinished")
            shutil.rmtree(unfinished, ignore_errors=True)
            hours = [replace(s, start=hour, hours=1) for s in samples for hour in s.each_hour()]
            with ThreadPoolExecutor(os.cpu_count()) as pool:
                list(pool.map(partial(write_sample, unfinished), hours))
            unfinished.rename(folder)
        return folder

    @contextmanager
    def folder(self) -> Iterator[Path]:
        """An empty folder that the server, which may run as another user, can write."""
        with TemporaryDirectory(dir=self.server.home.parent) as name:
            os.chown(name, self.server.home.stat().st_uid, -1)
            yield Path(name)

    def admin(self) -> Database:
        return Database(self.server.dsn(), self.server.home)

    @contextmanager
    def empty_database(self) -> Iterator[Database]:
        name = f"bench_{uuid4().hex}"
        self.admin().execute(f"CREATE DATABASE {name}")
        with self.folder() as output_dir:
            yield Database(self.server.dsn(name), output_dir)
        self.admin().execute(f"DROP DATABASE {name} (FORCE)")

    @contextmanager
    def installed(self, data_dir: Path) -> Iterator[Database]:
        with self.empty_database() as database:
            with Connection(database.dsn) as db:
                install(db, InstallOptions(data_dir=data_dir, output_dir=database.output_dir))
            yield database

    def first_load(self, data_dir: Path) -> float:
        with self.installed(data_dir) as database:
            return database.seconds_for(RUN_DAY)

    def medians(
        self, runs: dict[str, Callable[[], float]], once: Collection[str] = ()
    ) -> list[float]:
        """The runs take turns, so that a slow spell of the machine hits them alike.

        Those named in `once` are so far behind that repeats would only cost minutes.
        """
        seconds: dict[str, list[float]] = {name: [] for name in runs}
        for _ in range(self.repeats):
            for name, run in runs.items():
                if name in once and seconds[name]:
                    continue
                seconds[name].append(run())
                say(f"{name}: {seconds[name][-1]:.2f} s")
        return [median(each) for each in seconds.values()]


def say(progress: str) -> None:
    print(f"  {progress}", file=sys.stderr)
