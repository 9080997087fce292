import sys

import click

from . import options
from .loading import dry_run_option, load_days
from .target import Target, pass_target

lookback_option = click.option(
    "--lookback",
    type=click.IntRange(1, 20_000),
    metavar="DAYS",
    help="Load this many days, up to yesterday in UTC.  [default: two weeks]",
)
metrics_option = click.option(
    "--metrics", is_flag=True, help="Refresh the metrics afterwards, even if an hour failed."
)
index_option = click.option(
    "--index", is_flag=True, help="Index the months that are over afterwards, likewise."
)


@click.command("run-recent")
@lookback_option
@metrics_option
@index_option
@options.jobs
@dry_run_option
@options.as_json
@pass_target
def run_recent(
    target: Target,
    lookback: int | None,
    metrics: bool,
    index: bool,
    jobs: int | None,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Load the new or changed hours of the last days.

    This is the scheduled job, for a crontab. Exits with 1 if an hour is failed or held.
    """
    db = target.connect()
    lookback = lookback or db.value("SELECT _default_lookback()")
    first_day, last_day = db.column("SELECT current_date - unnest(ARRAY[%s, 1])", lookback)
    try:
        load_days(db, first_day, last_day, jobs, dry_run, as_json)
    finally:
        if not (dry_run or db.connection.closed or isinstance(sys.exception(), KeyboardInterrupt)):
            if metrics:
                db.execute("CALL refresh_metrics(p_jobs => %s)", jobs)
            if index:
                db.execute("CALL index_months()")
