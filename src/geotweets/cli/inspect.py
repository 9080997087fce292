import sys
from pathlib import Path

import click

from ..feeder.faults import excerpt
from ..feeder.folder import FEEDS
from .output import Exit


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False))
@click.option(
    "--feed", type=click.Choice(FEEDS), help="Whose file it is.  [default: from its path]"
)
@click.option(
    "--limit",
    type=click.IntRange(0),
    metavar="N",
    default=5,
    show_default=True,
    help="Show this many rows, and this many bad records.",
)
def inspect(file: str, feed: str | None, limit: int) -> None:
    """Show what the feeder makes of one file. It needs no server.

    Of a bad file, it shows what would load once the file is accepted.
    Exits with 1 if the file is damaged or cannot be read.
    """
    import pyarrow as pa

    from ..feeder.reader import COUNTS, FileReader

    reader = FileReader(file, feed or _guess_feed(file), accepted=True)
    rows_left = bad_left = limit
    for rows in reader:
        for row in pa.table(rows.columns)[:rows_left].to_pylist():
            rows_left -= 1
            print(f"line {row.pop('line')}")
            for name, value in row.items():
                if value is not None:
                    print(f"  {name:18}", repr(value) if isinstance(value, str) else value)
        for record in rows.bad[:bad_left]:
            bad_left -= 1
            print(f"line {record.line} {record.outcome}: {record.cause}: {record.detail}")
            print(f"  {excerpt(record.raw)}")
    report = reader.report()
    print(", ".join(f"{report[name]:,} {name.replace('_', ' ')}" for name in COUNTS))
    for note in reader.notes:
        print(f"note: {note}")
    if problem := report["error"] or report["damage"]:
        print(f"error: {problem}")
        sys.exit(Exit.ATTENTION)


def _guess_feed(path: str) -> str:
    """By the nearest feed folder, or else by whether the name has CGA's prefix."""
    *folders, name = Path(path).absolute().parts
    feeds = [folder for folder in folders if folder in FEEDS]
    return feeds[-1] if feeds else "sbg" if name[0].isdigit() else "cga"
