"""Connects back to the server that started it, so that one CALL can work on several cores.

Each connection starts as a superuser, drops to the caller, and makes one fixed call. Their notices
go to stdout as lines of JSON, which _relay in sql/functions/jobs/runners.sql passes on.
"""

import json
import os
import select
import signal
import socket
import sys
import time
from collections import deque
from contextlib import ExitStack, suppress
from pathlib import Path

import psycopg2
from psycopg2.extensions import POLL_OK
from psycopg2.extras import wait_select
from psycopg2.sql import SQL, Identifier

# The caller holds a snapshot for as long as this program runs, which keeps vacuum waiting.
ROUND_SECONDS = 45
# COPY reads 64 KiB at a time, and only then looks at the lines, or for a cancel.
_FILLER = " " * (1 << 16)
# These override whatever is set for the database or the superuser.
_SETTINGS = {
    "search_path": "pg_catalog,pg_temp",
    "role": "none",
    "statement_timeout": "0",
    "idle_session_timeout": "0",
    "default_transaction_read_only": "off",
    "client_min_messages": "notice",
    "client_connection_check_interval": "1s",
    "lc_messages": "C",  # psycopg2 gives a notice's severity only in the language of its text.
}

Message = dict[str, str | None]


def runners(
    database: str,
    superuser: str,
    user: str,
    role: str,
    limits: str,
    schema: str,
    job: str,
    count: str,
) -> None:
    signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda received, _: signals.append(received))
    try:
        with ExitStack() as cleanup:
            team: list[_Runner] = []
            try:
                while len(team) < int(count):
                    team.append(_Runner(database, superuser))
                    cleanup.callback(team[-1].close)
            except psycopg2.OperationalError as error:
                if not team:
                    _send({"level": "UNREACHABLE", "message": _in_one_line(error)})
                    return
            cleanup.callback(_cancel, team)
            for runner in team:
                runner.start(user, role, limits, schema, int(job))
            _relay(team, signals)
    except psycopg2.Error as error:
        cause = str(error).partition("\n")[0]
        message = error.diag.message_primary or f"a runner was lost: {cause}"
        code, hint = error.pgcode or "08006", error.diag.message_hint
        _send({"level": "ERROR", "message": message, "code": code, "hint": hint})
    if signals:
        _send({"level": "ERROR", "message": "the runners were stopped", "code": "57014"})


def reach(database: str, superuser: str) -> Message:
    """Whether runners could connect."""
    try:
        _Runner(database, superuser).close()
    except psycopg2.OperationalError as error:
        return {"problem": _in_one_line(error)}
    return {"problem": None}


class _Runner:
    def __init__(self, database: str, superuser: str) -> None:
        for name in [name for name in os.environ if name.startswith("PG")]:
            del os.environ[name]
        # COPY starts its programs in the data directory, where the server notes its address.
        port, socket_dir, address = Path("postmaster.pid").read_text().splitlines()[3:6]
        self.connection = psycopg2.connect(
            host=socket_dir or ("localhost" if address in ("*", "0.0.0.0", "::") else address),
            port=port,
            dbname=database,
            user=superuser,
            options=" ".join(f"-c {name}={value}" for name, value in _SETTINGS.items()),
            application_name="geotweets runner",
            client_encoding="UTF8",
            async_=True,
        )
        wait_select(self.connection)
        self.is_busy = False
        self._cursor = self.connection.cursor()
        # psycopg2 would cut a list down to its last 50 notices.
        self.notices: deque[str] = deque()
        self.connection.notices = self.notices  # type: ignore[assignment]

    def fileno(self) -> int:
        return self.connection.fileno()

    def start(self, user: str, role: str, limits: str, schema: str, job: int) -> None:
        self._cursor.execute(
            # Naming this one when connecting would fail before Postgres 17.
            "SELECT set_config(name, '0', FALSE) FROM pg_settings"
            " WHERE name = 'transaction_timeout';"
            "SELECT set_config(key, value, FALSE) FROM json_each_text(%s);"
            "SELECT set_config('session_authorization', %s, FALSE);"
            "SELECT set_config('role', %s, FALSE)",
            (limits, user, role),
        )
        wait_select(self.connection)
        statement = SQL("CALL {}._work(%s, %s)").format(Identifier(schema))
        self._cursor.execute(statement, (job, ROUND_SECONDS))
        self.is_busy = True

    def advance(self) -> None:
        """Take in what the server has sent, and raise the call's error if it ended in one."""
        self.is_busy = False
        self.is_busy = self.connection.poll() != POLL_OK

    def close(self) -> None:
        """A backend keeps its socket open until it has ended, so this can wait for that."""
        if not self.connection.closed:
            with suppress(OSError), socket.socket(fileno=os.dup(self.fileno())) as twin:
                self.connection.close()
                twin.settimeout(30)
                while twin.recv(1 << 16):
                    pass


def _relay(team: list[_Runner], signals: list[int]) -> None:
    while not signals and (busy := [runner for runner in team if runner.is_busy]):
        if not (ready := select.select(busy, [], [], 0.2)[0]):
            _send()
        for runner in ready:
            try:
                runner.advance()
            finally:
                _send(*map(_message_of, runner.notices))
                runner.notices.clear()


def _cancel(team: list[_Runner]) -> None:
    # A cancel that arrives before its call has begun is lost, so it is repeated.
    again_at = 0.0
    while busy := [runner for runner in team if runner.is_busy]:
        if time.monotonic() > again_at:
            again_at = time.monotonic() + 2
            for runner in busy:
                with suppress(psycopg2.Error):
                    runner.connection.cancel()
        for runner in select.select(busy, [], [], 0.2)[0]:
            with suppress(psycopg2.Error):
                runner.advance()


def _message_of(notice: str) -> Message:
    level, _, message = notice.partition(":  ")
    return {"level": "WARNING" if level == "WARNING" else "NOTICE", "message": message.strip()}


def _send(*messages: Message) -> None:
    """Even without a message this writes, which shows when the caller has gone."""
    lines = [*map(json.dumps, messages), _FILLER, ""]
    unsent = "\n".join(lines).encode()
    while unsent:
        unsent = unsent[os.write(sys.stdout.fileno(), unsent) :]


def _in_one_line(error: psycopg2.Error) -> str:
    return " ".join(str(error).split())
