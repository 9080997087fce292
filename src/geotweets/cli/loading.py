"""What run-day and backfill share."""

from datetime import date
from pathlib import Path

import click

from ..database import Database, Row
from ..errors import GeotweetsError
from ..hints import command_for
from ..target import require_pipeline
from .hours import run_hours
from .output import say
from .pending import show_pending
from .target import Target

dry_run_option = click.option(
    "--dry-run", is_flag=True, help="List the pending hours, estimate disk and time, load nothing."
)


def connect_for_loading(
    target: Target, data_dir: Path | None, output_dir: Path | None, dry_run: bool
) -> Database:
    """Given both folders, install first if need be. Never move an archive to other folders."""
    may_install = bool(data_dir) and not dry_run
    data_dir = data_dir or target.site.data_dir
    output_dir = output_dir or target.site.output_dir
    db = target.connect_to_server(create_embedded=may_install and bool(output_dir))
    if may_install and not db.is_installed():
        from ..installer import InstallOptions, install
        from .install import describe

        say(describe(db, install(db, InstallOptions(data_dir, output_dir), on_wait=say)))
    require_pipeline(db)
    for setting, given in {"data_dir": data_dir, "output_dir": output_dir}.items():
        if given:
            _refuse_other_folder(db, setting, given)
    return db


def load_days(
    db: Database,
    first_day: date | None,
    last_day: date | None,
    jobs: int | None,
    dry_run: bool,
    as_json: bool,
) -> None:
    def pending() -> list[Row]:
        return db.rows("SELECT * FROM pending_hours(%s, %s) ORDER BY hour", first_day, last_day)

    if dry_run:
        [estimate] = db.rows("SELECT * FROM estimate_run(%s, %s, %s)", first_day, last_day, jobs)
        show_pending(db, pending(), estimate, as_json)
    else:
        statement = db.bind("CALL run_range(%s, %s, %s)", first_day, last_day, jobs)
        run_hours(db, statement, pending, jobs, as_json)


def _refuse_other_folder(db: Database, setting: str, given: Path) -> None:
    used = Path(db.value(f"SELECT {setting} FROM settings"))
    if given.resolve() != used.resolve():
        option = f"--{setting.replace('_', '-')}"
        raise GeotweetsError(
            f"This archive's {setting} is {used}, not {given}.",
            f"To change it, run `{command_for(db.schema)} install {option} DIR`. "
            "For a second archive, add --schema NAME.",
        )
