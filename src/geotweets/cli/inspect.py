import sys
from collections import Counter, deque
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
@click.option(
    "--max-bad-percent",
    type=click.FloatRange(0, 100),
    metavar="P",
    default=5,
    show_default=True,
    help="The share of bad records that the archive allows.",
)
def inspect(file: str, feed: str | None, limit: int, max_bad_percent: float) -> None:
    """Show what the feeder makes of one file. It needs no server.

    Of a bad file, it shows what would load once the file is accepted.
    Exits with 1 if the file would fail its hour.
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
    if reader.is_cut:
        print("warning: it loads, but its hour counts as damaged until a whole version does")
    problem = report["error"] or report["damage"] or _fault_in(reader.tally, max_bad_percent)
    if not problem and reader.is_hopeless():  # A load would stop early, and judge by the start.
        start = FileReader(file, reader.feed, may_give_up=True)
        deque(start, maxlen=0)
        problem = _fault_in(start.tally, max_bad_percent)
    if problem:
        print(f"error: {problem}")
        sys.exit(Exit.ATTENTION)


def _fault_in(tally: Counter[str], max_bad_percent: float) -> str | None:
    """A copy of the rule in _refuse_bad_files, as there may be no server to ask."""
    read, bad = tally["rows"] + tally["rejected"], tally["rejected"] + tally["repaired"]
    if read and not tally["rows"]:
        return f"none of its {read:,} records is readable"
    if bad > 10 and bad * 100 > read * max_bad_percent:
        return f"{bad:,} of its {read:,} records are rejected or repaired"
    return None


def _guess_feed(path: str) -> str:
    """By the nearest feed folder, or else by whether the name has CGA's prefix."""
    *folders, name = Path(path).absolute().parts
    feeds = [folder for folder in folders if folder in FEEDS]
    return feeds[-1] if feeds else "sbg" if name[0].isdigit() else "cga"
