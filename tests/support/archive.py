"""A database with its own folders, and the ways in which a user reaches it."""

import os
import shutil
import socket
import subprocess
import sys
import time
from collections import deque
from contextlib import closing, suppress
from pathlib import Path

import psycopg2
from psycopg2.extensions import TRANSACTION_STATUS_ACTIVE

from .servers import give_to_server, require

CHECKOUT = Path(__file__).parents[2]
CASES = CHECKOUT / "tests/cases"
COMMAND = [sys.executable, str(CHECKOUT / "app.py")]


class Archive:
    """`call`, `rows` and `value` share one superuser connection, and so its staging tables."""

    def __init__(self, server, name, folder):
        self.server = server
        self.name = name
        self.dsn = server.dsn(name)
        self.folder = folder
        self.data = folder / "data"
        self.output = folder / "output"
        for path in (self.data / "cga", self.data / "sbg", self.output):
            path.mkdir(parents=True)
        give_to_server(server, self.output)
        self._connections = []
        self._shared = None

    def connect(self, user="postgres"):
        """A new autocommit connection, as psql would get it. It closes with the archive."""
        connection = psycopg2.connect(self.server.dsn(self.name, user), client_encoding="UTF8")
        connection.autocommit = True
        self._connections.append(connection)
        return connection

    def call(self, sql, *params):
        """Run a statement and return its notices, each as `NOTICE:  message`."""
        return [notice.strip() for notice in self._execute(sql, params).connection.notices]

    def rows(self, sql, *params):
        return self._execute(sql, params).fetchall()

    def value(self, sql, *params):
        [(value,)] = self.rows(sql, *params)
        return value

    def cli(self, *args, check=True, env=None):
        return geotweets("--dsn", self.dsn, *args, check=check, env=env)

    def psql(self, sql, check=True, env=None):
        """Run one `psql -c`, with unaligned rows on stdout."""
        command = [self.server.bin_dir / "psql", "-XAt", "-d", self.dsn, "-c", sql]
        return run(command, check=check, env=env)

    def deliver_case(self, name):
        """Copy the files of one of tests/cases into the data folder."""
        skip = shutil.ignore_patterns("expected.json", ".gitkeep")
        shutil.copytree(CASES / name, self.data, ignore=skip, dirs_exist_ok=True)

    def require_extension(self, name):
        query = "SELECT count(*) FROM pg_available_extensions WHERE name = %s"
        require(self.value(query, name), f"the Postgres extension {name}")

    def disconnect(self):
        """Close every connection. The next statement opens a new one, as after a restart."""
        # Closing waits for a statement that another thread runs, and that may never end.
        for connection in self._connections:
            with suppress(psycopg2.Error, OSError):  # It is closed, or its server is down.
                if connection.info.transaction_status == TRANSACTION_STATUS_ACTIVE:
                    with socket.socket(fileno=os.dup(connection.fileno())) as line:
                        connection.cancel()
                        line.shutdown(socket.SHUT_RDWR)
        while self._connections:
            self._connections.pop().close()

    def _execute(self, sql, params):
        if self._shared is None or self._shared.closed:
            self._shared = self.connect()
        # psycopg2 would cut a list down to its last 50 notices.
        self._shared.notices = deque()
        cursor = self._shared.cursor()
        cursor.execute(sql, params or None)
        return cursor


def administer(server, sql):
    """Run a statement that concerns the whole server."""
    with closing(psycopg2.connect(server.dsn())) as connection:
        connection.autocommit = True
        connection.cursor().execute(sql)


def run(command, check=True, env=None, **options):
    """Run a program to its end. With `check`, a failure shows all that it printed."""
    done = subprocess.run(
        [str(part) for part in command],
        env=os.environ | {name: str(value) for name, value in (env or {}).items()},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        **options,
    )
    assert not (check and done.returncode), f"exit {done.returncode}\n{done.stdout}{done.stderr}"
    return done


def geotweets(*args, **options):
    return run([*COMMAND, *args], **options)


def wait_until(condition, seconds=60):
    """Poll for something that another process brings about. The limit only prevents a hang."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the awaited condition never came true"
        time.sleep(0.02)
    return result
