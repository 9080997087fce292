"""One throw-away database, and the ways to run and time work on it."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psycopg2
from psycopg2.extensions import cursor as Cursor


@dataclass(frozen=True)
class Database:
    dsn: str
    output_dir: Path

    @contextmanager
    def cursor(self) -> Iterator[Cursor]:
        with closing(psycopg2.connect(self.dsn)) as connection:
            connection.autocommit = True
            yield connection.cursor()

    def execute(self, statement: str, **values: object) -> None:
        with self.cursor() as cursor:
            cursor.execute(statement, values or None)

    def value(self, query: str, **values: object) -> Any:
        with self.cursor() as cursor:
            cursor.execute(query, values or None)
            [(value,)] = cursor.fetchall()
        return value

    def geotweets(self, *arguments: str | Path, may_alert: bool = False) -> None:
        command = [Path(sys.executable).with_name("geotweets"), "--dsn", self.dsn, *arguments]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode and not (may_alert and done.returncode == 1):
            raise RuntimeError(f"geotweets {arguments[0]} failed:\n{done.stdout}{done.stderr}")

    def start_clock(self) -> "Stopwatch":
        """Flushes first, so that no run pays for the writes of the one before."""
        if self.value("SHOW fsync") == "on":
            self.execute("CHECKPOINT")
            os.sync()
        return Stopwatch(time.perf_counter())

    def seconds_for_command(self, *arguments: str | Path) -> float:
        clock = self.start_clock()
        self.geotweets(*arguments)
        return clock.seconds()

    def seconds_for(self, statement: str, **values: object) -> float:
        clock = self.start_clock()
        self.execute(statement, **values)
        return clock.seconds()


@dataclass(frozen=True)
class Stopwatch:
    started: float

    def seconds(self) -> float:
        return time.perf_counter() - self.started
