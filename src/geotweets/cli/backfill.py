from datetime import date
from pathlib import Path

import click

from . import options
from .loading import connect_for_loading, dry_run_option, load_days
from .target import Target, pass_target


@click.command()
@options.first_day
@options.last_day
@options.jobs
@dry_run_option
@options.data_dir
@options.output_dir
@options.as_json
@pass_target
def backfill(
    target: Target,
    first_day: date | None,
    last_day: date | None,
    jobs: int | None,
    dry_run: bool,
    data_dir: Path | None,
    output_dir: Path | None,
    as_json: bool,
) -> None:
    """Load the new or changed hours of many days, or of all.

    Each hour commits by itself, so it is safe to interrupt and to run again. Given --data-dir and
    --output-dir, this installs first if need be. Exits with 1 if an hour is failed or held.
    """
    options.check_day_order(first_day, last_day)
    db = connect_for_loading(target, data_dir, output_dir, dry_run)
    load_days(db, first_day, last_day, jobs, dry_run, as_json)
