"""Halts a run at a known point, so that a test can act there without guessing at timing."""

import fcntl
import os
import signal
from concurrent.futures import Future
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from threading import Thread

from .archive import wait_until
from .servers import require


class Call:
    """A statement that runs in the background, on a connection of its own."""

    def __init__(self, archive, sql):
        self.archive = archive
        self.connection = archive.connect()
        self.pid = self.connection.get_backend_pid()
        self._outcome = Future()
        # A daemon, so that a statement that hangs cannot keep pytest from exiting.
        Thread(target=self._run, args=[sql], daemon=True).start()

    def _run(self, sql):
        try:
            self._outcome.set_result(self.connection.cursor().execute(sql))
        except Exception as error:
            self._outcome.set_exception(error)

    def wait_until_blocked(self):
        query = "SELECT pg_blocking_pids(%s) <> '{}'"
        if self.archive.value("SELECT to_regclass('citus_lock_waits')"):  # It may wait on a worker.
            query = "SELECT %s IN (SELECT citus_pid_for_gpid(waiting_gpid) FROM citus_lock_waits)"
        wait_until(lambda: self._outcome.done() or self.archive.value(query, self.pid))
        assert not self._outcome.done(), f"it did not wait, and ended with {self.error()}"
        return self

    def error(self):
        """Wait for the end. None means success; the time limit only prevents a hang."""
        return self._outcome.exception(timeout=60)


def wait_until_blocking(archive, connection):
    """Until another connection waits for a lock of this one."""
    query = "SELECT count(*) FROM pg_stat_activity WHERE %s = ANY (pg_blocking_pids(pid))"
    wait_until(lambda: archive.value(query, connection.get_backend_pid()))


@contextmanager
def halted_before_logging(archive, at):
    """A loader of this hour will stop with its rows inserted and its export drafted."""
    with closing(archive.connect()) as connection:
        cursor = connection.cursor()
        cursor.execute("BEGIN")
        cursor.execute("DELETE FROM _hours WHERE hour = %s", [at])
        cursor.execute(
            "INSERT INTO _hours (hour, state, attempted_at) VALUES (%s, 'done', now())", [at]
        )
        yield


@contextmanager
def halted_at_opening(path):
    """A feeder that opens this file will stop. Yields a function that waits for one to do so."""
    require(hasattr(fcntl, "F_SETLEASE"), "Linux's file leases")
    with path.open("rb") as file:
        fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)  # The default, SIGIO, would end us.
        fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_WRLCK)
        yield lambda: wait_until(lambda: fcntl.fcntl(file, fcntl.F_GETLEASE) != fcntl.F_WRLCK)


def feeders(archive):
    """The ids of the processes that were given this archive's own data folder."""
    require(Path("/proc/self").exists(), "Linux's /proc")
    found = []
    for command_line in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):  # It has ended meanwhile.
            if bytes(archive.data) in command_line.read_bytes().split(b"\0"):
                found.append(int(command_line.parent.name))
    return found


def kill_feeders(archive):
    pids = set(wait_until(lambda: feeders(archive)))
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    wait_until(lambda: pids.isdisjoint(feeders(archive)))


def hear_ctrl_c():
    """A shell makes its background jobs ignore the signal, and their children inherit that."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
