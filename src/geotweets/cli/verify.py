import sys
from collections import Counter
from datetime import date, timedelta

import click

from ..database import Database, Row
from ..hints import command_for
from . import options
from .output import Exit, counted, say, show, show_json, show_table
from .target import Target, pass_target

_NO_PROBLEMS = {"not checked", "not hashed"}
_BAD_FILES = {"altered file", "lost file", "unreadable"}
_NOT_LOADED = "not loaded"
_HOURS_CHECKED = """
    SELECT count(*) FROM (
        SELECT hour FROM hour_status, _day_span(%s, %s) AS span
        WHERE hour >= lower(span) AND hour < upper(span)
        UNION
        SELECT unnest(%s::timestamp[])
    ) AS checked
"""


@click.command()
@click.option("--from", "first_day", type=options.DAY, help="The first day.  [default: all]")
@click.option("--to", "last_day", type=options.DAY, help="The last day, included.  [default: all]")
@click.option("--checksums", is_flag=True, help="Only hash the files, which is far quicker.")
@options.jobs
@options.as_json
@pass_target
def verify(
    target: Target,
    first_day: date | None,
    last_day: date | None,
    checksums: bool,
    jobs: int | None,
    as_json: bool,
) -> None:
    """Check logs, exports and final_db against the files.

    Reads every file again, and changes nothing. Exits with 1 if anything is missing, extra or
    altered, and says how to mend it. Files that were moved away are listed as not checked, or as
    lost if they hold retired tweets.
    """
    options.check_day_order(first_day, last_day)
    db = target.connect()
    with db.live_notices(_show_progress, on_warning=say):
        findings = _findings(db, first_day, last_day, checksums, jobs)
    new_hours = [row["hour"] for row in findings if row["problem"] == _NOT_LOADED]
    hours = db.value(_HOURS_CHECKED, first_day, last_day, new_hours)

    counts = Counter(finding["problem"] for finding in findings)
    problems = sum(count for problem, count in counts.items() if problem not in _NO_PROBLEMS)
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
    """Each line lasts only until the next."""
    if sys.stderr.isatty():
        click.echo(f"{notice}\x1b[K\r", nl=False, err=True)


def _findings(
    db: Database, first_day: date | None, last_day: date | None, checksums: bool, jobs: int | None
) -> list[Row]:
    if db.has_own_session():
        db.execute("CALL run_verify(%s, %s, %s, %s)", first_day, last_day, jobs, checksums)
        return db.rows("TABLE pg_temp.verify_findings ORDER BY hour, subject, problem, detail")
    months = _months(db, first_day, last_day)
    query = "SELECT * FROM verify(%s, %s, %s)"
    rows = [row for month in months for row in db.rows(query, *month, checksums)]
    return list({tuple(row.values()): row for row in rows}.values())  # Some hold for every month.


def _fix(findings: list[Row], command: str) -> str:
    if any(row["problem"] == "undone erasure" for row in findings):
        return (
            f"forgotten tweets are back. Run `{command} forget` without a list, and verify again."
        )
    if any(row["problem"] in _BAD_FILES for row in findings):
        return "put back a sound copy of each altered, lost or unreadable file, and verify again."
    # An ordinary run comes first: it holds a file that lost tweets, and reprocess removes them.
    if days := [row["hour"].date() for row in findings if row["problem"] == _NOT_LOADED]:
        return f"run `{command} backfill --from {min(days)} --to {max(days)}`, and verify again."
    day = next(row["hour"] for row in findings if row["problem"] not in _NO_PROBLEMS).date()
    return f"mend each day that is named, as in `{command} reprocess {day}`."


def _months(
    db: Database, first_day: date | None, last_day: date | None
) -> list[tuple[date | None, date | None]]:
    """The range in pieces, since one transaction over years would hold up vacuum for days."""
    starts = db.column(
        "SELECT DISTINCT date_trunc('month', hour)::date "
        "FROM hour_status, _day_span(%s, %s) AS span "
        "WHERE hour >= lower(span) AND hour < upper(span) ORDER BY 1",
        first_day,
        last_day,
    )[1:]
    ends = [start - timedelta(days=1) for start in starts]
    return list(zip([first_day, *starts], [*ends, last_day], strict=True))
