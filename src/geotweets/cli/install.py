from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from .. import installer
from ..database import Database
from ..errors import GeotweetsError
from ..scheduling import schedule
from ..scheduling.pg_cron import open_pg_cron
from . import options
from .forget import finish_erasing
from .output import say, show, show_json
from .target import Target, pass_target


@click.command()
@options.data_dir
@options.output_dir
@click.option(
    "--ledger-dir",
    type=click.Path(readable=False, path_type=Path),
    metavar="DIR",
    help="A private folder for the requests to forget.  [at first: in the output folder]",
)
@click.option(
    "--overwrite-exports",
    is_flag=True,
    help="Take over a folder that holds exports or is another archive's, as after a recovery.",
)
@click.option(
    "--export-format",
    type=click.Choice(["csv", "csv.gz", "off"]),
    help="The form of the hourly exports.  [at first: csv]",
)
@click.option(
    "--max-bad-percent",
    type=click.FloatRange(0, 100),
    metavar="PERCENT",
    help="Fail a file when more of its records are bad.  [at first: 5]",
)
@click.option(
    "--min-free-gb",
    type=click.FloatRange(0, 1e9),
    metavar="GB",
    help="Stop loading before a disk has less than this free.  [at first: 1]",
)
@click.option(
    "--max-rows",
    type=click.IntRange(min=0),
    metavar="N",
    help="For a trial, load only the first N records of each file. 0 lifts the limit.",
)
@click.option(
    "--jobs",
    type=click.IntRange(min=1),
    metavar="N",
    help="Connections that share the work of one call.  [at first: the server's cores, up to 4]",
)
@click.option(
    "--python",
    type=click.Path(readable=False, path_type=Path),
    help="The Python with which the server runs the feeder.  [default: one that it can reach]",
)
@click.option(
    "--distribute",
    is_flag=True,
    help="On a Citus coordinator, spread final_db and its rows over the workers.",
)
@options.as_json
@pass_target
def install(
    target: Target, /, data_dir: Path | None, output_dir: Path | None, as_json: bool, **others: Any
) -> None:
    """Install or upgrade the pipeline, or change its settings.

    Needs a superuser, and both folders the first time. Settings that are not given stay as they
    are. Nothing changes unless the server can run the feeder, read the data and write the exports.
    """
    wanted = installer.InstallOptions(
        data_dir=data_dir or target.site.data_dir,
        output_dir=output_dir or target.site.output_dir,
        **others,
    )
    db = target.connect_to_server(create_embedded=bool(data_dir and wanted.output_dir))
    installation = installer.install(db, wanted, on_wait=say)
    if "010_upkeep" in installation.migrations and db.rows("TABLE schedule"):
        _upgrade_schedule(target, db)
    if as_json:
        show_json({"schema": db.schema, **asdict(installation)})
    else:
        show(describe(db, installation))
    if installation.replayed_requests and db.has_own_session():
        finish_erasing(db, is_new_archive=installation.previous_version is None)


def _upgrade_schedule(target: Target, db: Database) -> None:
    """After the commit, as pg_cron may live in another database. Its jobs work either way."""
    try:
        with open_pg_cron(db, target.dsn) as pg_cron:
            if pg_cron:
                schedule.upgrade(db, pg_cron)
    except GeotweetsError as error:
        say(f"pg_cron's jobs are as they were, so run `geotweets schedule` again: {error}")


def describe(db: Database, installation: installer.Installation) -> str:
    settings, previous = installation.settings, installation.previous_version
    action = "Installed" if previous is None else "Reinstalled"
    if previous not in (None, settings["version"]):
        action = f"Upgraded {previous} to"
    lines = [
        f"{action} geotweets {settings['version']} in schema {db.schema} of database {db.name}.",
        f"  data     {settings['data_dir']}",
        f"  exports  {settings['output_dir']} ({settings['export_format']})",
        f"  ledger   {installation.ledger_dir or 'none can be made'}",
        f"  jobs     {settings['jobs']}",
        f"  feeder   {settings['feeder_command'][0]}",
    ]
    if settings["max_rows"]:
        lines.append(f"  trial    only the first {settings['max_rows']:,} records of each file")
    return "\n".join([*lines, *installation.notes])
