"""Runs a procedure that works through hours, and shows its progress and its closing table."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime

from .. import config
from ..database import Database, Row
from ..shared_call import Outcome, call_shared, outcome_in
from .output import Exit, counted, explain, printable, say, show, show_json, show_table

_COUNTS = ["read", "kept", "duplicate", "rejected", "repaired", "added", "changed", "removed"]
_FINISHED = ("done", "partial")


def run_hours(
    db: Database, statement: str, plan: Callable[[], list[Row]], jobs: int | None, as_json: bool
) -> None:
    """`plan` lists the `hour` and `bytes` of the work. Only the progress bar needs it."""
    started = time.monotonic()
    jobs = jobs or min(db.value("SELECT _server_cores()"), config.MAX_DEFAULT_JOBS)
    tried: dict[datetime, Outcome] = {}
    notices: list[str] = []

    with _progress_bar(plan) if sys.stderr.isatty() else _plain_lines() as display:

        def on_notice(notice: str) -> None:
            # Every connection makes the same remarks, and may try the same failing hour.
            if outcome := outcome_in(notice):
                if outcome.hour not in tried:
                    tried[outcome.hour] = outcome
                    display(notice)
            elif notice not in notices:
                notices.append(notice)
                display(notice)

        error = call_shared(db, statement, jobs, on_notice)

    summary = _summary(db, tried)
    seconds = round(time.monotonic() - started, 2)
    if as_json:
        message = error.diag.message_primary if error else None
        show_json(
            summary | {"jobs": jobs, "seconds": seconds, "notices": notices, "error": message}
        )
    elif tried:
        _show_summary(summary, seconds)
    elif not error:
        show("No hour to merge.")
    if error:
        say(explain(error))
        sys.exit(Exit.ATTENTION)


def _summary(db: Database, tried: dict[datetime, Outcome]) -> Row:
    hours = db.rows(
        "SELECT * FROM hour_status WHERE hour = ANY(%s::timestamp[]) ORDER BY hour", list(tried)
    )
    for hour in hours:
        # A reprocess that was refused leaves the log as it was, so only its notice tells.
        if (outcome := tried[hour["hour"]]).state not in _FINISHED and not hour["error"]:
            hour.update(state=outcome.state, error=outcome.detail)
    # An unfinished hour still shows the counts of its last good merge, which are not this run's.
    finished = [hour for hour in hours if hour["state"] in _FINISHED]
    states = [hour["state"] for hour in hours]
    return {
        "hours": {state: states.count(state) for state in (*_FINISHED, "failed", "held")},
        **{
            name: sum(hour[name] or 0 for hour in finished) for name in ["files", "bytes", *_COUNTS]
        },
        "unfinished": [
            {name: hour[name] for name in ("hour", "state", "error", "hint")}
            for hour in hours
            if hour["state"] not in _FINISHED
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
def _progress_bar(plan: Callable[[], list[Row]]) -> Iterator[Callable[[str], None]]:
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

    def display(notice: str) -> None:
        outcome = outcome_in(notice)
        if outcome:
            size = sizes.pop(outcome.hour, 0)
            description = f"{total_hours - len(sizes):,}/{total_hours:,} hours"
            bar.update(task, advance=size, description=description)
        if not outcome or outcome.state not in _FINISHED:
            bar.console.out(printable(notice), highlight=False)

    with bar:
        yield display
