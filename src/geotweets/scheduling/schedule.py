"""Sets, removes and checks the schedule of one copy of the pipeline."""

import json
from dataclasses import asdict, astuple, dataclass

from ..database import Database, Row
from ..errors import GeotweetsError
from ..time_limits import TIME_LIMITS
from .pg_cron import HOW_TO_ENABLE, PgCron

DEFAULT_ROLE = "geotweets_cron"


@dataclass(frozen=True)
class Schedule:
    """A row of the table `schedule`."""

    cron: str
    lookback_days: int
    jobs: int | None
    metrics: bool
    role: str
    indexes: bool = False
    time_zone: str = "UTC"


def prepare_role(db: Database, role: str) -> None:
    """pg_cron needs a role that can log in, which geotweets_operator cannot."""
    query = """
        SELECT rolcanlogin AND pg_has_role(oid, 'geotweets_operator', 'USAGE') AS is_operator,
            pg_has_role(oid, 'pg_execute_server_program', 'MEMBER') AS is_too_mighty
        FROM pg_roles WHERE rolname = %s
    """
    if role == DEFAULT_ROLE and not db.rows(query, role):
        db.execute(f"CREATE ROLE {DEFAULT_ROLE} LOGIN IN ROLE geotweets_operator")
    _override_settings(db, role)
    found = db.rows(query, role)
    if found and found[0]["is_too_mighty"]:
        raise GeotweetsError(
            f"Role {role} can run any program on the server, which a job must not.",
            f"Name a plain operator, or leave out --role to get {DEFAULT_ROLE}.",
        )
    if not found or not found[0]["is_operator"]:
        raise GeotweetsError(
            f"There is no role {role} that can log in and has geotweets_operator.",
            "Make one with `createuser --pwprompt --role=geotweets_operator NAME`.",
        )


def save(db: Database, pg_cron: PgCron | None, schedule: Schedule | None) -> None:
    """Replace the schedule and its jobs. None removes them."""
    with db.transaction():
        db.execute("LOCK TABLE schedule IN EXCLUSIVE MODE")
        had_one = db.execute("DELETE FROM schedule").rowcount
        if schedule:
            db.execute("INSERT INTO schedule VALUES %s", astuple(schedule))
        if schedule or had_one:
            detail = json.dumps(asdict(schedule)) if schedule else "off"
            db.execute("INSERT INTO _history (action, detail) VALUES ('schedule', %s)", detail)
        if pg_cron:
            pg_cron.replace_jobs(db.rows("SELECT * FROM _cron_jobs()") if schedule else [])


def upgrade(db: Database, pg_cron: PgCron) -> None:
    """Carry over a schedule of version 0.1, which had one job for each connection."""
    pg_cron.remove_repeated_jobs()
    db.execute("UPDATE schedule SET time_zone = %s", pg_cron.time_zone)
    _override_settings(
        db, db.value("SELECT role FROM schedule WHERE to_regrole(quote_ident(role)) > 0")
    )


def check(db: Database, pg_cron: PgCron | None) -> tuple[str, str | None]:
    """How the schedule stands, and its fix if it needs one."""
    wanted = db.rows("SELECT * FROM _cron_jobs()")
    if not pg_cron:
        if wanted:
            fix = f"{HOW_TO_ENABLE} Or do without it: `geotweets schedule --off`."
            return "a load is scheduled, but pg_cron is not loaded", fix
        return "not loaded; `geotweets schedule` tells how to load unattended", None

    if wanted:
        pg_cron.require_launching()
    jobs = pg_cron.jobs()
    if _essence(wanted) != _essence([job for job in jobs if job["active"]]):
        return "its active jobs are not those of the schedule", "Run `geotweets schedule` again."
    for job in jobs:
        if failure := pg_cron.last_failure(job):
            cause = " ".join(failure.splitlines()[:2])
            return f"the last run failed: {cause}", pg_cron.advice(failure, job["username"])
    if not jobs:
        return "nothing is scheduled; `geotweets schedule` does that", None
    when = f"'{jobs[0]['schedule']}' {pg_cron.time_zone}"
    if pg_cron.time_zone != (zone := db.value("SELECT time_zone FROM schedule")):
        return f"runs at {when}, but was scheduled in {zone}", "Run `geotweets schedule` again."
    return f"runs at {when} as {jobs[0]['username']}", None


def _override_settings(db: Database, role: str | None) -> None:
    """A job cannot undo what is set for its database. A role of the site's stays as it is."""
    if role == DEFAULT_ROLE:
        db.execute(f"ALTER ROLE {DEFAULT_ROLE} SET search_path = pg_catalog, pg_temp")
        for limit in db.column("SELECT name FROM pg_settings WHERE name IN %s", TIME_LIMITS):
            db.execute(f"ALTER ROLE {DEFAULT_ROLE} SET {limit} = 0")


def _essence(jobs: list[Row]) -> list[tuple[str, ...]]:
    return sorted((job["schedule"], job["command"], job["username"]) for job in jobs)
