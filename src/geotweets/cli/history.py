from datetime import date, datetime

import click

from . import options
from .output import show_rows
from .target import Target, pass_target

_LATEST = """
    SELECT * FROM history
    WHERE (%s::timestamp IS NULL OR hour = %s)
        AND (%s::date IS NULL OR hour >= %s::date AND hour < %s::date + 1)
    ORDER BY entry DESC
    LIMIT %s
"""


@click.command()
@click.argument("day", type=options.DAY, required=False)
@click.option("--hour", type=options.HOUR, metavar="HOUR", help="One UTC hour, as 2020-09-11T05.")
@click.option(
    "--last",
    type=click.IntRange(min=1),
    metavar="N",
    default=50,
    show_default=True,
    help="Show this many entries.",
)
@options.as_json
@pass_target
def history(
    target: Target, day: date | None, hour: datetime | None, last: int, as_json: bool
) -> None:
    """Show who did what to the archive, and when.

    Lists every attempt at an hour, each run that went wrong, and every other change, such as an
    erasure, an upgrade or a new setting. With DAY or --hour, only the entries about those hours.
    """
    columns = "*" if as_json else "date_trunc('second', at) AS at, who, action, hour, state, detail"
    query = f"SELECT {columns} FROM ({_LATEST}) AS latest ORDER BY entry"
    entries = target.connect().rows(query, hour, hour, day, day, day, last)
    show_rows(entries, as_json, if_none="Nothing has been done yet.")
