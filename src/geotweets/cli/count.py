import csv
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from ..database import Row
from . import options
from .extract_filters import filter_options
from .extract_output import end_with_caveats, progress_bar, tell_of_missing_ids
from .output import show_rows
from .target import Target, pass_target

if TYPE_CHECKING:
    import pyarrow as pa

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
    that passes to the last. With --regions there is one for each region and period. The last
    column, gap_hours, tells for how many of its hours tweets may be missing.
    """
    # Imported here, so that --help starts without pyarrow.
    from ..extract.columns import Columns
    from ..extract.counts import count_tweets
    from ..extract.selection import Selection

    if as_csv and as_json:
        raise click.UsageError("Give either --csv or --json.")
    db = target.connect()
    selection = Selection(db, filters, Columns(db, regions=regions))
    with progress_bar(selection.progress):
        counts, notes = count_tweets(selection, by, distinct_users, share)
    if as_csv:
        writer = csv.DictWriter(sys.stdout, counts.column_names, lineterminator="\n")
        writer.writeheader()
        writer.writerows(_rows(counts))
    else:
        rows = list(_rows(counts))
        if by == "hour" and filters.zone.key != "UTC" and not as_json:
            for row in rows:  # When the clocks go back, only the offset tells two hours apart.
                row["hour"] = row["hour"].isoformat(" ", "minutes")
        show_rows(rows, as_json, if_none="No tweet passes the filters.")
    if not regions:
        tell_of_missing_ids(filters, int(counts["tweets"].to_numpy().sum()))
    end_with_caveats(selection, notes)


def _rows(counts: "pa.Table") -> Iterator[Row]:
    for batch in counts.to_batches(max_chunksize=10_000):
        yield from batch.to_pylist()
