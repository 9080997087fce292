import csv
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ..database import Row
from . import options
from .extract_filters import FILE, filter_options
from .extract_output import end_if_incomplete, progress_bar, tell_of_missing_ids, tell_of_skipped
from .output import show_rows
from .target import Target, pass_target

if TYPE_CHECKING:
    import pyarrow as pa

    from ..extract.filters import Filters


@click.command()
@click.option(
    "--by",
    type=click.Choice(["hour", "day", "week", "month"]),
    default="day",
    show_default=True,
    help="The period, in UTC. A week starts on Monday.",
)
@click.option("--regions", metavar="FILE", type=FILE, help="Count each feature of a GeoJSON file.")
@click.option("--region-name", metavar="PROPERTY", help="The property that names the regions.")
@filter_options
@click.option("--csv", "as_csv", is_flag=True, help="Print the result as CSV.")
@options.as_json
@pass_target
def count(
    target: Target,
    by: str,
    regions: Path | None,
    region_name: str | None,
    filters: "Filters",
    as_csv: bool,
    as_json: bool,
) -> None:
    """Count the tweets that pass every filter, by period.

    Every period has a row, zeros included: from --from to --to, or else from the first tweet
    that passes to the last. With --regions there is one for each region and period.
    """
    # Imported here, so that --help starts without pyarrow.
    from ..extract.counts import count_tweets
    from ..extract.selection import Selection
    from ..regions import read_regions

    if as_csv and as_json:
        raise click.UsageError("Give either --csv or --json.")
    if region_name and not regions:
        raise click.UsageError("--region-name goes with --regions.")
    areas = read_regions(regions, region_name) if regions else None
    tell_of_skipped(areas)
    selection = Selection(target.connect(), filters)
    with progress_bar(selection.progress):
        counts = count_tweets(selection, by, areas)
    if as_csv:
        writer = csv.DictWriter(sys.stdout, counts.column_names, lineterminator="\n")
        writer.writeheader()
        writer.writerows(_rows(counts))
    else:
        show_rows(list(_rows(counts)), as_json, if_none="No tweet passes the filters.")
    if not areas:
        tell_of_missing_ids(filters, int(counts["tweets"].to_numpy().sum()))
    end_if_incomplete(selection.missing_months())


def _rows(counts: "pa.Table") -> Iterator[Row]:
    for batch in counts.to_batches(max_chunksize=10_000):
        yield from batch.to_pylist()
