import sys
from datetime import datetime
from functools import partial
from pathlib import Path

import click

from ..errors import GeotweetsError
from .output import show

# Tells a folder of samples, to which more may be added, from one of real feeds.
_MARK = ".geotweets-sample"
_number = partial(click.option, type=click.IntRange(min=0), metavar="N", show_default=True)


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--day",
    type=click.DateTime(["%Y-%m-%d"]),
    metavar="DAY",
    default="2020-09-11",
    show_default=True,
    help="The first day, in UTC.",
)
@_number("--hours", type=click.IntRange(min=1), default=24, help="How many hours.")
@_number("--rows", default=10_000, help="Salzburg rows an hour.")
@_number("--cga-rows", show_default="a tenth of --rows", help="CGA rows an hour.")
@_number("--seed", default=0, help="The same seed gives the same files.")
def sample(
    folder: Path, day: datetime, hours: int, rows: int, cga_rows: int | None, seed: int
) -> None:
    """Write invented feeds into DIR, in the producers' formats."""
    # Imported here, so that the other commands start without numpy and pyarrow.
    from ..sample import Sample, write_sample

    try:
        plan = Sample(day, hours, rows, rows // 10 if cga_rows is None else cga_rows, seed)
    except ValueError as error:
        raise click.UsageError(str(error)) from error
    if [*folder.glob("cga/*"), *folder.glob("sbg/*")] and not (folder / _MARK).exists():
        raise GeotweetsError(
            f"{folder} holds feeds that may be real, and invented tweets would load with them.",
            "Name a new folder.",
        )
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _MARK).touch()
    with click.progressbar(
        length=hours, label="Writing hours", file=sys.stderr, hidden=not sys.stderr.isatty()
    ) as progress:
        paths = write_sample(folder, plan, on_hour=lambda _: progress.update(1))
    megabytes = sum(path.stat().st_size for path in paths) / 1e6
    show(
        f"Wrote {len(paths)} files ({megabytes:,.1f} MB) to {folder}: "
        f"{plan.salzburg_rows:,} Salzburg and {plan.cga_rows:,} CGA rows an hour."
    )
