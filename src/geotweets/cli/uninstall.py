import click

from ..hints import command_for
from ..installer import folders
from ..installer import uninstall as remover
from ..scheduling.pg_cron import open_pg_cron
from ..target import require_schema
from . import options
from .output import say, show, show_json
from .target import Target, pass_target


@click.command()
@click.option("--drop-data", is_flag=True, help="Also drop final_db, the logs and the schema.")
@click.option("--yes", is_flag=True, help="Do not ask before dropping the data.")
@options.as_json
@pass_target
def uninstall(target: Target, drop_data: bool, yes: bool, as_json: bool) -> None:
    """Remove the pipeline and its jobs, and keep the data.

    Needs a superuser. The tables stay, and `install` and `schedule` bring the rest back. The data
    folder, the exports, the ledger and the roles are never touched.
    """
    db = target.connect_to_server()
    require_schema(db)
    db.require_superuser("Uninstalling")
    place = f"schema {db.schema} of database {db.name}"
    if drop_data and not yes:
        click.confirm(f"Drop every tweet in {place}, for good?", abort=True, err=True)

    ledger_dir = folders.claimed_ledger(db)
    with open_pg_cron(db, target.dsn) as pg_cron:

        def unschedule() -> None:
            if pg_cron:
                pg_cron.replace_jobs([])

        remover.uninstall(db, drop_data, unschedule, on_wait=say)

    if as_json:
        show_json({"schema": db.schema, "data_dropped": drop_data, "ledger_dir": ledger_dir})
    elif drop_data:
        show(f"Dropped {place}. The data folder, the exports and the roles stay.")
        if ledger_dir:
            show(f"So does the ledger {ledger_dir}, with the ids of every request to forget.")
    else:
        command = command_for(db.schema)
        show(
            f"Removed the pipeline and its jobs from {place}. final_db, the logs and the settings "
            f"stay. `{command} install` brings it back, and `{command} schedule` the jobs."
        )
