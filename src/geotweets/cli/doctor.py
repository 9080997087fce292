import sys
from collections.abc import Iterator

import click
import psycopg2

from ..database import Database, Row
from ..errors import GeotweetsError
from ..feeder import __version__
from ..hints import aimed_at
from ..installer import scripts
from ..scheduling import schedule
from ..scheduling.pg_cron import open_pg_cron
from ..target import require_pipeline
from . import options
from .output import Exit, show, show_json
from .target import Target, pass_target


@click.command()
@options.as_json
@pass_target
def doctor(target: Target, as_json: bool) -> None:
    """Check the set-up, and name the fix for each problem.

    Needs an operator, and a superuser to see pg_cron. Exits with 1 if a check fails.
    """
    checks = list(_checks(target))
    for check in checks:
        if check["fix"]:
            check["fix"] = aimed_at(target.schema, check["fix"])
    if as_json:
        show_json(checks)
    else:
        for check in checks:
            show(f"{'ok' if check['ok'] else 'FAIL':5} {check['subject']:15} {check['detail']}")
            if check["fix"]:
                show(f"{'':21} Fix: {check['fix']}")
    if not all(check["ok"] for check in checks):
        sys.exit(Exit.ATTENTION)


def _checks(target: Target) -> Iterator[Row]:
    """Each step needs those before it, so an error is the last finding."""
    subject = "connection"
    try:
        db = target.connect_to_server()
        info = db.connection.info
        yield _check(subject, f"database {info.dbname} at {info.host}:{info.port} as {info.user}")
        yield _check("server", f"Postgres {db.value('SHOW server_version')}")
        subject = "schema"
        _require_this_version(db)
        yield _check(subject, f"{db.schema}, version {__version__}")
        subject = "roles"
        with db.transaction(temporary_tables=True):
            findings = db.rows("SELECT * FROM doctor()")
        yield from findings
        subject = "pg_cron"
        if db.is_superuser():
            with open_pg_cron(db, target.dsn) as pg_cron:
                yield _check(subject, *schedule.check(db, pg_cron))
        else:
            yield _check(subject, "not checked: only a superuser sees its jobs")
    except GeotweetsError as error:
        yield _check(subject, " ".join(str(error).split()), error.hint)
    except psycopg2.errors.InsufficientPrivilege as error:
        fix = "Connect as an operator. If you are one, `geotweets install` grants the rights again."
        yield _check(subject, str(error.diag.message_primary), fix)


def _require_this_version(db: Database) -> None:
    has_tables = db.value("SELECT to_regclass(format('%%I.migrations', %s))", db.schema)
    if has_tables and not db.is_installed():
        raise GeotweetsError(
            f"{db.schema} does not belong to geotweets_owner, as when a dump lacked the roles",
            "Run `createuser --no-login` for geotweets_owner, geotweets_operator and "
            "geotweets_reader. Run pg_restore into a new database, without --no-owner, and then "
            "`geotweets install`.",
        )
    require_pipeline(db)
    version = db.value("SELECT version FROM settings")
    if version != __version__ or scripts.unknown_migrations(db):
        newest = db.value("SELECT max(name) FROM migrations")
        raise GeotweetsError(
            f"{db.schema} is version {version} at migration {newest}, which is not that of "
            f"this geotweets ({__version__})",
            "Run `geotweets install` from the newer of the two.",
        )


def _check(subject: str, detail: str, fix: str | None = None) -> Row:
    return {"subject": subject, "ok": fix is None, "detail": detail, "fix": fix}
