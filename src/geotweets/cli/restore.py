from datetime import date

import click

from ..database import Row
from . import options
from .hours import run_hours
from .target import Target, pass_target


@click.command()
@click.argument("month", type=options.MONTH)
@options.jobs
@options.as_json
@pass_target
def restore(target: Target, month: date, jobs: int | None, as_json: bool) -> None:
    """Load a month again, such as 2020-09, that was retired or dropped.

    If this is interrupted, run it again. Exits with 1 if the month is not whole at the end.
    """
    db = target.connect()

    def plan() -> list[Row]:
        query = "SELECT hour, bytes FROM hour_status WHERE date_trunc('month', hour) = %s"
        return db.rows(query, month.replace(day=1))

    run_hours(db, db.bind("CALL restore_month(%s, %s)", month, jobs), plan, jobs, as_json)
