import click

from . import options
from .output import counted, say, show, show_json
from .target import Target, pass_target


@click.command("import")
@click.argument("table", default="public.final_db")
@options.jobs
@options.as_json
@pass_target
def import_table(target: Target, table: str, jobs: int | None, as_json: bool) -> None:
    """Copy in an earlier archive's table, by default public.final_db.

    Needs a superuser. The table is only read. Its rows rank below Salzburg's files and above
    CGA's. If the command is stopped, run it again: it resumes.
    """
    db = target.connect()
    db.require_superuser("Importing")
    with db.live_notices(say):
        rows = db.value("CALL import_table(%s, p_jobs => %s)", table, jobs)
    if as_json:
        show_json({"table": table, "rows": rows})
    else:
        show(f"{table} is imported; this run read {counted(rows, 'row')}.")
