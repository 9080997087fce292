import sys
from datetime import date

import click

from ..errors import GeotweetsError
from . import options
from .output import Exit, say, show_rows
from .target import Target, pass_target


@click.command()
@click.argument("other", metavar="SCHEMA")
@options.first_day
@options.last_day
@options.as_json
@pass_target
def compare(
    target: Target, other: str, first_day: date | None, last_day: date | None, as_json: bool
) -> None:
    """Show how the tweets of another copy differ.

    Counts the rows that SCHEMA has added, removed and changed, and the changes by column.
    A day has the tweets that were written on it, whichever file delivered them.
    Without --from and --to, this reads both archives whole. Exits with 1 if they differ, or if
    a month of these days is retired or gone, and so was not compared.
    """
    options.check_day_order(first_day, last_day)
    db = target.connect()
    others = [schema for schema in db.installed_schemas() if schema != db.schema]
    if other not in others:
        raise GeotweetsError(
            f"Schema {other} is no other copy of geotweets in this database.",
            f"Choose from: {', '.join(others)}."
            if others
            else "Make one with `geotweets --schema v2 install`.",
        )
    warnings: list[str] = []
    with db.live_notices(warnings.append):
        differences = db.rows("SELECT * FROM compare(%s, %s, %s)", other, first_day, last_day)
    for warning in warnings:
        say(f"Warning: {warning}")
    show_rows(differences, as_json, if_none=f"{other} has the same tweets as {db.schema}.")
    if differences or warnings:
        sys.exit(Exit.ATTENTION)
