import csv
import sys
from itertools import chain
from typing import TYPE_CHECKING

import click

from ..database import Row
from . import options
from .extract_filters import filter_options
from .extract_output import end_with_caveats, progress_bar, tell_of_missing_ids
from .output import show, show_json_list, show_long_table
from .target import Target, pass_target

if TYPE_CHECKING:
    from ..extract.filters import Filters
    from ..regions import Regions


@click.command()
@click.option(
    "--by",
    type=click.Choice(["hour", "day", "week", "month", "year"]),
    default="day",
    show_default=True,
    help="The period. A week starts on Monday.",
)
@click.option("--distinct-users", is_flag=True, help="Add users: how many wrote those tweets.")
@click.option("--share", is_flag=True, help="Add all_tweets: all of the same period and place.")
@filter_options
@click.option("--csv", "as_csv", is_flag=True, help="Print the result as CSV.")
@options.as_json
@pass_target
def count(
    target: Target,
    by: str,
    distinct_users: bool,
    share: bool,
    filters: "Filters",
    regions: "Regions | None",
    as_csv: bool,
    as_json: bool,
) -> None:
    """Count the tweets that pass every filter, by period.

    Every period has a row, zeros included: from --from to --to, or else from the first tweet
    that passes to the last. With --regions there is one for each region and period. The column
    gap_hours tells for how many of its hours tweets may be missing, and gap the worst cause.
    """
    # Imported here, so that --help starts without pyarrow.
    from ..extract.columns import Columns
    from ..extract.counts import Counts
    from ..extract.selection import Selection

    if as_csv and as_json:
        raise click.UsageError("Give either --csv or --json.")
    db = target.connect()
    selection = Selection(db, filters, Columns(db, regions=regions))
    with progress_bar(selection.progress):
        counts = Counts(selection, by, distinct_users, share)
    parts = (table.to_pylist() for table in counts.tables() if len(table))
    if as_csv:
        writer = csv.DictWriter(sys.stdout, next(counts.tables()).column_names, lineterminator="\n")
        writer.writeheader()
        writer.writerows(chain.from_iterable(parts))
    elif as_json:
        show_json_list(parts)
    elif widest := counts.widest_rows():
        if by == "hour" and filters.zone.key != "UTC":
            parts, widest = (_with_offsets(part) for part in parts), _with_offsets(widest)
        show_long_table(parts, widest)
    else:
        show("No tweet passes the filters.")
    if not regions:
        tell_of_missing_ids(filters, counts.total())
    end_with_caveats(selection)


def _with_offsets(rows: list[Row]) -> list[Row]:
    """When the clocks go back, only the offset tells two hours apart."""
    return [row | {"hour": row["hour"].isoformat(" ", "minutes")} for row in rows]
