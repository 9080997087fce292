"""A server that reaps orphans, as Postgres does when it is PID 1 of a container."""

import ctypes
import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import psycopg2

from .archive import wait_until
from .servers import require, throwaway_server

_PR_SET_CHILD_SUBREAPER = 36


@contextmanager
def reaping_server(**settings):
    require(sys.platform == "linux", "Linux's prctl")
    with throwaway_server(**settings) as server:
        server.stop()
        owner = server.home.stat()
        # pg_ctl would fork, and the mark of a reaper does not pass to a child.
        command = [server.bin_dir / "postgres", "-D", server.data_dir, "-k", server.socket_dir]
        if owner.st_uid == 0:
            command = ["unshare", "--user", "--map-user=65534", "--map-group=65534", *command]
        is_other = owner.st_uid != os.geteuid()
        with (
            server.log.open("a") as log,
            subprocess.Popen(
                command,
                cwd=server.home,
                stderr=log,
                user=owner.st_uid if is_other else None,
                group=owner.st_gid if is_other else None,
                preexec_fn=lambda: ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0),
            ) as postmaster,
        ):
            try:
                wait_until(lambda: _takes_connections(server))
                yield server
            finally:
                postmaster.send_signal(signal.SIGQUIT)


def programs_of(server):
    """The processes under the server that are not Postgres, whoever their parent is by now."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            is_inside = (process / "cwd").readlink() == server.data_dir
            if is_inside and (process / "exe").readlink().name != "postgres":
                found.append((process / "cmdline").read_bytes())
        except OSError:
            continue  # It has ended meanwhile, or is someone else's.
    return found


def _takes_connections(server):
    try:
        psycopg2.connect(server.dsn()).close()
    except psycopg2.OperationalError:
        return False
    return True
