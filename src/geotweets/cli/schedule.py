import sys
from dataclasses import asdict, replace
from pathlib import Path

import click
from psycopg2.errors import InvalidParameterValue

from .. import embedded
from ..database import Database
from ..scheduling import crontab
from ..scheduling.pg_cron import HOW_TO_ENABLE, open_pg_cron
from ..scheduling.schedule import DEFAULT_ROLE, Schedule, prepare_role, save
from . import options
from .output import Exit, counted, say, show, show_json
from .run_recent import index_option, lookback_option, metrics_option
from .target import Target, pass_target


@click.command()
@click.option(
    "--cron",
    metavar="EXPR",
    default="0 6 * * *",
    show_default=True,
    help="When to run, in UTC or the zone that cron.timezone names.",
)
@lookback_option
@click.option(
    "--jobs",
    "-j",
    type=click.IntRange(1, 32),
    metavar="N",
    help="Connections that share the hours.  [default: as installed]",
)
@metrics_option
@index_option
@click.option("--role", metavar="NAME", help=f"The operator to run as.  [default: {DEFAULT_ROLE}]")
@click.option("--no-trial", is_flag=True, help="Do not wait for proof that pg_cron can log in.")
@click.option("--crontab", "only_crontab", is_flag=True, help="Only print a line for a crontab.")
@click.option("--off", is_flag=True, help="Remove the jobs.")
@options.as_json
@pass_target
def schedule(
    target: Target,
    cron: str,
    lookback: int | None,
    jobs: int | None,
    metrics: bool,
    index: bool,
    role: str | None,
    no_trial: bool,
    only_crontab: bool,
    off: bool,
    as_json: bool,
) -> None:
    """Have pg_cron load the last days, every day.

    Needs a superuser, but the jobs run as an operator. This replaces the earlier schedule, once a
    trial job has worked, which takes up to a minute. Without pg_cron it prints a line for a crontab
    instead, and exits with 1.
    """
    if off and only_crontab:
        raise click.UsageError("Give either --off or --crontab.")
    db = target.connect()
    try:
        cron = db.value("SELECT _checked_cron(%s)", cron)
    except InvalidParameterValue as error:
        raise click.BadParameter(str(error.diag.message_primary), param_hint="'--cron'") from None
    days = lookback or db.value("SELECT _default_lookback()")
    wanted = Schedule(cron, days, jobs, metrics, role or DEFAULT_ROLE, index)
    if only_crontab:
        _show_crontab(target, db, wanted, role, as_json)
        return

    db.require_superuser("Scheduling")
    with open_pg_cron(db, target.dsn) as pg_cron:
        if off:
            save(db, pg_cron, None)
        elif pg_cron:
            pg_cron.require_launching()
            wanted = replace(wanted, time_zone=pg_cron.time_zone)
            prepare_role(db, wanted.role)
            pg_cron.create_extension()
            if not no_trial:
                say("Waiting up to a minute for pg_cron to run a trial job.")
                pg_cron.run_trial(wanted.role)
            save(db, pg_cron, wanted)
        else:
            how = "The embedded Postgres has none." if target.is_embedded else HOW_TO_ENABLE
            say(f"Nothing was scheduled, as the server has not loaded pg_cron. {how}")
            _show_crontab(target, db, wanted, role, as_json)
            sys.exit(Exit.ATTENTION)

    if as_json:
        show_json({"schedule": None if off else asdict(wanted)})
    else:
        show("Nothing is scheduled now." if off else f"Scheduled: {describe(wanted)}.")


def describe(schedule: Schedule) -> str:
    return (
        f"the last {counted(schedule.lookback_days, 'day')} at '{schedule.cron}' "
        f"{schedule.time_zone}, as {schedule.role}"
        + (f" on {counted(schedule.jobs, 'connection')}" if schedule.jobs else "")
        + (", then the metrics" if schedule.metrics else "")
        + (", then the indexes" if schedule.indexes else "")
    )


def _show_crontab(
    target: Target, db: Database, wanted: Schedule, role: str | None, as_json: bool
) -> None:
    words = [sys.executable, str(Path(sys.argv[0]).absolute()), "--schema", db.schema]
    if target.is_embedded:
        words = ["env", f"GEOTWEETS_HOME={embedded.server().home}", *words]
    else:
        words += ["--dsn", crontab.self_contained_dsn(db, target.dsn(), role)]
    words += ["run-recent", "--lookback", str(wanted.lookback_days)]
    if wanted.jobs:
        words += ["--jobs", str(wanted.jobs)]
    words += ["--metrics"] * wanted.metrics + ["--index"] * wanted.indexes
    line = crontab.line(wanted.cron, words)
    if as_json:
        show_json({"schedule": None, "crontab": line})
        return
    login = "" if target.is_embedded else " Put a password in ~/.pgpass; --role names an operator."
    say(f"This line for `crontab -e` does the job, at the machine's local time.{login}")
    show(line)
