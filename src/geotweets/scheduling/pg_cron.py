"""Keeps pg_cron's jobs in step with the `schedule` table.

This is not in SQL because pg_cron may live in another database of the server.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from psycopg2.extensions import make_dsn

from ..database import Database, Row
from ..errors import GeotweetsError

HOW_TO_ENABLE = (
    "Install pg_cron (on Debian, postgresql-15-cron), add it to shared_preload_libraries in "
    "postgresql.conf, restart the server, and run `geotweets schedule`."
)
# A job starts on the minute, and pg_cron gives it ten seconds to connect.
_TRIAL_SECONDS = 90
_SERVER = "SELECT pg_catalog.pg_postmaster_start_time()"  # Tells one server from another.
_ENDED = "status IN ('succeeded', 'failed')"


@contextmanager
def open_pg_cron(db: Database, dsn: Callable[[], str]) -> Iterator["PgCron | None"]:
    """None if the server has not loaded it. Only a superuser can tell."""
    settings = dict(
        db.execute("SELECT name, setting FROM pg_settings WHERE name ^@ 'cron.'").fetchall()
    )
    if (home := settings.get("cron.database_name")) is None:
        yield None
    else:
        cron_dsn = dsn() if home == db.name else make_dsn(dsn(), dbname=home)
        with Database(cron_dsn, lift_time_limits=True) as cron_db:
            if cron_db.name != home or cron_db.value(_SERVER) != db.value(_SERVER):
                raise GeotweetsError(
                    f"pg_cron keeps its jobs in database {home}, but that name leads to another "
                    "database from here. Nothing was changed.",
                    "Connect to Postgres itself, and not through a pooler.",
                )
            yield PgCron(db, cron_db, settings)


@dataclass(frozen=True)
class PgCron:
    db: Database
    cron_db: Database
    settings: dict[str, str]

    @property
    def time_zone(self) -> str:
        """The one in which it reads a job's times. Before version 1.5 it knew only GMT."""
        zone = self.settings.get("cron.timezone", "GMT")
        return "UTC" if zone == "GMT" else zone

    def require_launching(self) -> None:
        if self.settings.get("cron.launch_active_jobs") == "off":
            raise GeotweetsError(
                "cron.launch_active_jobs is off, so pg_cron runs no job.",
                "ALTER SYSTEM SET cron.launch_active_jobs = on; SELECT pg_reload_conf();",
            )

    def create_extension(self) -> None:
        self.cron_db.execute("CREATE EXTENSION IF NOT EXISTS pg_cron SCHEMA pg_catalog")

    def jobs(self) -> list[Row]:
        """The jobs that were made for this copy of the pipeline."""
        # Without the extension, a cron.job could be anyone's view.
        if not self.cron_db.value("SELECT TRUE FROM pg_extension WHERE extname = 'pg_cron'"):
            return []
        return self.cron_db.rows(
            """
            SELECT * FROM cron.job
            WHERE database = %s AND jobname ~ '^geotweets (load|metrics|index|trial) '
                AND split_part(command, ' ', 2) ^@ (quote_ident(%s) || '.')
            ORDER BY jobid
            """,
            self.db.name,
            self.db.schema,
        )

    def replace_jobs(self, wanted: list[Row]) -> None:
        with self.cron_db.transaction():
            for job in self.jobs():
                self._remove(job["jobid"])
            for job in wanted:
                self._add(job)

    def remove_repeated_jobs(self) -> None:
        jobs = self.jobs()
        for place, job in enumerate(jobs):
            if job["command"] in (earlier["command"] for earlier in jobs[:place]):
                self._remove(job["jobid"])

    def last_failure(self, job: Row) -> str | None:
        """Why the job's last run failed, if it did."""
        query = f"""
            SELECT CASE status WHEN 'failed' THEN return_message END FROM cron.job_run_details
            WHERE jobid = %s AND {_ENDED} ORDER BY runid DESC LIMIT 1
        """
        failure: str | None = self.cron_db.value(query, job["jobid"])
        return failure

    def run_trial(self, role: str) -> None:
        """Only a real job shows whether pg_cron can log in: it is given no password."""
        trial = self.db.rows(
            """
            SELECT 'geotweets trial ' || pg_backend_pid() AS jobname, '* * * * *' AS schedule,
                format('SELECT %%I._server_cores()', current_schema()) AS command,
                current_database() AS database, %s AS username
            """,
            role,
        )[0]
        job = {"jobid": self._add(trial)}
        try:
            self._await_first_run(job)
        finally:
            self._remove(job["jobid"])
        if failure := self.last_failure(job):
            raise GeotweetsError(
                f"pg_cron's trial job as {role} failed, so nothing was scheduled: {failure}",
                self.advice(failure, role),
            )

    def advice(self, failure: str, role: str) -> str:
        if failure != "connection failed":
            return "Mend that cause. `geotweets status` has the fix for each unfinished hour."
        host, port = (self.db.value(f"SHOW {name}") for name in ("cron.host", "port"))
        return (
            f"pg_cron logs in at {host} as {role}; the server log says why it could not. "
            f"If a password is needed, set one (in psql, \\password {role}) and put the line "
            f"*:{port}:*:{role}:PASSWORD into ~/.pgpass of the server's OS user, with mode 600. "
            "If the server does not listen there, set cron.host to its socket's folder. "
            "Or set cron.use_background_workers = on, which needs no login. "
            "Both settings need a restart."
        )

    def _await_first_run(self, job: Row) -> None:
        deadline = time.monotonic() + _TRIAL_SECONDS
        query = f"SELECT TRUE FROM cron.job_run_details WHERE jobid = %s AND {_ENDED}"
        while not self.cron_db.value(query, job["jobid"]):
            if time.monotonic() > deadline:
                raise GeotweetsError(
                    f"pg_cron reported no trial job within {_TRIAL_SECONDS} seconds, so nothing "
                    "was scheduled.",
                    "cron.log_run must be on, and the server log shows whether pg_cron is at work.",
                )
            time.sleep(0.25)

    def _add(self, job: Row) -> int:
        arguments = [job[key] for key in ("jobname", "schedule", "command", "database", "username")]
        query = "SELECT cron.schedule_in_database(%s, %s, %s, %s, %s)"
        return int(self.cron_db.value(query, *arguments))

    def _remove(self, job_id: int) -> None:
        self.cron_db.execute("SELECT cron.unschedule(%s::bigint)", job_id)
