import sys
from collections import Counter
from datetime import date, timedelta

import click

from ..database import Database, Row
from ..target import command_for
from . import options
from .output import Exit, counted, say, show, show_json, show_table
from .target import Target, pass_target

_NOT_CHECKED = "not checked"
_NOT_LOADED = "not loaded"
_HOURS_CHECKED = """
    SELECT count(*) FROM (
        SELECT hour FROM hour_status WHERE hour <@ _day_span(%s, %s)
        UNION
        SELECT unnest(%s::timestamp[])
    ) AS checked
"""


@click.command()
@click.option("--from", "first_day", type=options.DAY, help="The first day.  [default: all]")
@click.option("--to", "last_day", type=options.DAY, help="The last day, included.  [default: all]")
@options.jobs
@options.as_json
@pass_target
def verify(
    target: Target, first_day: date | None, last_day: date | None, jobs: int | None, as_json: bool
) -> None:
    """Check logs, exports and final_db against the files.

    Reads every file again, and changes nothing. Exits with 1 if anything is missing, extra or
    altered; `reprocess` mends that. Files that were moved away are listed as not checked.
    """
    options.check_day_order(first_day, last_day)
    db = target.connect()
    with db.live_notices(_show_progress):
        findings = _findings(db, first_day, last_day, jobs)
    new_hours = [row["hour"] for row in findings if row["problem"] == _NOT_LOADED]
    hours = db.value(_HOURS_CHECKED, first_day, last_day, new_hours)

    counts = Counter(finding["problem"] for finding in findings)
    problems = counts.total() - counts[_NOT_CHECKED]
    if as_json:
        show_json({"hours": hours, "problems": problems, "findings": findings})
    else:
        show_table(findings)
        kinds = ", ".join(f"{problem}: {count:,}" for problem, count in counts.items())
        show(f"Looked at {counted(hours, 'hour')}. {kinds.capitalize() or 'All agrees'}.")
    if problems:
        say(f"Hint: {_fix(findings, command_for(db.schema))}")
        sys.exit(Exit.ATTENTION)


def _show_progress(notice: str) -> None:
    """A notice of one line lasts only until the next. One with a hint asks for something."""
    if "\n" in notice:
        say(notice)
    elif sys.stderr.isatty():
        click.echo(f"{notice}\x1b[K\r", nl=False, err=True)


def _findings(
    db: Database, first_day: date | None, last_day: date | None, jobs: int | None
) -> list[Row]:
    if db.has_own_session():
        db.execute("CALL run_verify(%s, %s, %s)", first_day, last_day, jobs)
        return db.rows("TABLE pg_temp.verify_findings ORDER BY hour, subject, problem, detail")
    months = _months(db, first_day, last_day)
    return [row for month in months for row in db.rows("SELECT * FROM verify(%s, %s)", *month)]


def _fix(findings: list[Row], command: str) -> str:
    # An ordinary run comes first: it holds a file that lost tweets, and reprocess removes them.
    if days := [row["hour"].date() for row in findings if row["problem"] == _NOT_LOADED]:
        return f"run `{command} backfill --from {min(days)} --to {max(days)}`, and verify again."
    day = next(row["hour"] for row in findings if row["problem"] != _NOT_CHECKED).date()
    return f"mend each day that is named, as in `{command} reprocess {day}`."


def _months(
    db: Database, first_day: date | None, last_day: date | None
) -> list[tuple[date | None, date | None]]:
    """The range in pieces, since one transaction over years would hold up vacuum for days."""
    starts = db.column(
        "SELECT DISTINCT date_trunc('month', hour)::date FROM hour_status "
        "WHERE hour <@ _day_span(%s, %s) ORDER BY 1",
        first_day,
        last_day,
    )[1:]
    ends = [start - timedelta(days=1) for start in starts]
    return list(zip([first_day, *starts], [*ends, last_day], strict=True))
