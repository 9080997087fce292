import sys
from datetime import datetime
from pathlib import Path

import click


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
@click.option(
    "--hours",
    type=click.IntRange(min=1),
    metavar="N",
    default=24,
    show_default=True,
    help="How many hours.",
)
@click.option(
    "--rows",
    type=click.IntRange(min=0),
    metavar="N",
    default=10_000,
    show_default=True,
    help="Salzburg rows an hour.",
)
@click.option(
    "--cga-rows",
    type=click.IntRange(min=0),
    metavar="N",
    show_default="a tenth of --rows",
    help="CGA rows an hour.",
)
@click.option(
    "--seed",
    type=click.IntRange(min=0),
    metavar="N",
    default=0,
    show_default=True,
    help="The same seed gives the same files.",
)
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
    try:
        with click.progressbar(
            length=hours, label="Writing hours", file=sys.stderr, hidden=not sys.stderr.isatty()
        ) as progress:
            paths = write_sample(folder, plan, on_hour=lambda _: progress.update(1))
    except OSError as error:
        raise click.ClickException(str(error)) from error
    megabytes = sum(path.stat().st_size for path in paths) / 1e6
    click.echo(
        f"Wrote {len(paths)} files ({megabytes:,.1f} MB) to {folder}: "
        f"{plan.salzburg_rows:,} Salzburg and {plan.cga_rows:,} CGA rows an hour."
    )
