"""Calls a procedure that works through hours, and shows its progress and its closing table."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import psycopg2

from ..database import Database, Row
from ..errors import UNFINISHED
from .output import Exit, counted, explain, printable, say, show, show_json, show_table

_COUNTS = ["read", "kept", "duplicate", "rejected", "forgotten", "repaired"]
_COUNTS += ["added", "changed", "removed"]
_FINISHED = ("done", "partial")
_ATTEMPTS = """
    SELECT
        h.hour, h.state, h.detail AS error, h.hint, h.added, h.changed, h.removed,
        s.files, s.bytes, s.read, s.kept, s.duplicate, s.rejected, s.forgotten, s.repaired,
        _hour_news(h.hour, h.state, '') AS heading
    FROM history AS h
    LEFT JOIN LATERAL (SELECT * FROM hour_status WHERE hour = h.hour OFFSET 0) AS s ON TRUE
    WHERE h.pid = %s AND h.at >= %s AND h.hour IS NOT NULL AND h.state IS NOT NULL
    ORDER BY h.hour
"""
_ANNOUNCED_BY = """
    SELECT hour, state FROM history
    WHERE pid = %s AND at >= %s AND starts_with(%s, _hour_news(hour, state, ''))
    ORDER BY at DESC
    LIMIT 1
"""


def run_hours(
    db: Database, statement: str, plan: Callable[[], list[Row]], jobs: int | None, as_json: bool
) -> None:
    """`plan` lists the `hour` and `bytes` of the work. Only the progress bar needs it."""
    started = time.monotonic()
    [(since, jobs)] = db.execute("SELECT now(), coalesce(%s, jobs) FROM settings", jobs)
    notices: list[str] = []
    error = None

    with _progress_bar(db, plan) if sys.stderr.isatty() else _plain_lines() as display:

        def on_notice(notice: str) -> None:
            notices.append(notice)
            display(notice)

        try:
            with db.live_notices(on_notice):
                db.execute(statement)
        except psycopg2.Error as raised:
            if raised.pgcode != UNFINISHED:
                raise
            error = raised

    attempts = db.rows(_ATTEMPTS, db.value("SELECT pg_backend_pid()"), since)
    summary = _summary(attempts)
    seconds = round(time.monotonic() - started, 2)
    if as_json:
        headings = {attempt["heading"] for attempt in attempts}
        remarks = [each for each in notices if "".join(each.partition(": ")[:2]) not in headings]
        message = error.diag.message_primary if error else None
        show_json(
            summary | {"jobs": jobs, "seconds": seconds, "notices": remarks, "error": message}
        )
    elif any(summary["hours"].values()):
        _show_summary(summary, seconds)
    elif not error:
        show("No hour to merge.")
    if error:
        say(explain(error))
        sys.exit(Exit.ATTENTION)


def _summary(attempts: list[Row]) -> Row:
    finished = [hour for hour in attempts if hour["state"] in _FINISHED]
    states = [hour["state"] for hour in attempts]
    return {
        "hours": {state: states.count(state) for state in (*_FINISHED, "failed", "held")},
        **{
            name: sum(hour[name] or 0 for hour in finished) for name in ["files", "bytes", *_COUNTS]
        },
        "unfinished": [
            {name: hour[name] for name in ("hour", "state", "error", "hint")}
            for hour in attempts
            if hour["state"] in ("failed", "held")
        ],
    }


def _show_summary(summary: Row, seconds: float) -> None:
    states = [f"{counted(n, 'hour')} {state}" for state, n in summary["hours"].items() if n]
    show(f"{', '.join(states)}, in {seconds:,.1f} s.")
    if summary["files"]:
        show_table([{name: summary[name] for name in ["files", *_COUNTS]}])


@contextmanager
def _plain_lines() -> Iterator[Callable[[str], None]]:
    """For a log: every notice as it comes."""
    yield say


@contextmanager
def _progress_bar(db: Database, plan: Callable[[], list[Row]]) -> Iterator[Callable[[str], None]]:
    """For a terminal: finished hours move the bar, and other notices appear above it."""
    from rich import progress
    from rich.console import Console

    # Hours range from one row to half a million, so the estimate goes by bytes.
    sizes = {row["hour"]: row["bytes"] or 1 for row in plan()}
    total_hours = len(sizes)
    bar = progress.Progress(
        progress.TextColumn("{task.description}"),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
        progress.TextColumn("left"),
        console=Console(stderr=True),
        speed_estimate_period=300,
        transient=True,
    )
    task = bar.add_task(f"0/{total_hours:,} hours", total=sum(sizes.values()))
    [(pid, since)] = db.execute("SELECT pg_backend_pid(), now()")

    def display(notice: str) -> None:
        attempt = next(iter(watcher.rows(_ANNOUNCED_BY, pid, since, notice)), None)
        if attempt:
            size = sizes.pop(attempt["hour"], 0)
            description = f"{total_hours - len(sizes):,}/{total_hours:,} hours"
            bar.update(task, advance=size, description=description)
        if not attempt or attempt["state"] not in _FINISHED:
            bar.console.out(printable(notice), highlight=False)

    with db.open_another() as watcher, bar:
        yield display
