import sys
from datetime import date, datetime

import click

from ..database import Row
from . import options
from .hours import run_hours
from .output import Exit, show_rows
from .target import Target, pass_target


@click.command()
@click.argument("first_day", type=options.DAY, required=False)
@click.argument("last_day", type=options.DAY, required=False)
@click.option("--hour", type=options.HOUR, metavar="HOUR", help="One UTC hour, as 2020-09-11T05.")
@options.jobs
@click.option("--dry-run", is_flag=True, help="Show what would be added, changed and removed.")
@options.as_json
@pass_target
def reprocess(
    target: Target,
    first_day: date | None,
    last_day: date | None,
    hour: datetime | None,
    jobs: int | None,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Merge days or an hour again, removals included.

    Unlike an ordinary run, this removes the tweets that the files no longer hold, so look at
    --dry-run first. Without LAST_DAY it takes one day. Exits with 1 if an hour cannot be merged.
    """
    if bool(first_day) == bool(hour):
        raise click.UsageError("Give either a day, or two, or --hour.")
    last_day = last_day or first_day
    options.check_day_order(first_day, last_day)
    db = target.connect()

    if hour:
        routine = db.bind("reprocess_hour(%s)", hour)
        statement = f"CALL {routine}"
        hours = db.bind("hour = %s", hour)
        jobs = 1
    else:
        routine = db.bind("reprocess(%s, %s)", first_day, last_day)
        statement = db.bind("CALL reprocess(%s, %s, %s)", first_day, last_day, jobs)
        hours = db.bind("hour >= %s AND hour < %s + 1", first_day, last_day)

    def plan() -> list[Row]:
        return db.rows(f"SELECT hour, bytes FROM hour_status WHERE {hours}")

    if dry_run:
        if hour or not db.has_own_session():
            preview = db.rows(f"SELECT * FROM preview_{routine} ORDER BY hour")
        else:
            db.execute("CALL run_preview(%s, %s, %s)", first_day, last_day, jobs)
            preview = db.rows("TABLE pg_temp.preview_findings ORDER BY hour")
        show_rows(preview, as_json, if_none="No hour to merge.")
        if any(row["error"] for row in preview):
            sys.exit(Exit.ATTENTION)
    else:
        run_hours(db, statement, plan, jobs, as_json)
