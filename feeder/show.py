"""Prints what the pipeline would make of one file."""

import os
from pathlib import PurePath

import pyarrow as pa

from .faults import excerpt
from .reader import FileReader


def _guess_feed(path: str) -> str:
    """By the nearest feed folder, or else by whether the name has CGA's prefix."""
    *folders, name = PurePath(os.path.abspath(path)).parts
    feeds = [folder for folder in folders if folder in ("cga", "sbg")]
    return feeds[-1] if feeds else "sbg" if name[0].isdigit() else "cga"


def show(path: str, feed: str | None, limit: int) -> bool:
    """Print up to `limit` rows and as many bad records, then the counts. True if it is whole."""
    reader = FileReader(path, feed or _guess_feed(path), accepted=True)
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
    counts = ("rows", "rejected", "repaired", "rounded_ids")
    print(", ".join(f"{reader.tally[name]:,} {name.replace('_', ' ')}" for name in counts))
    for note in reader.notes:
        print(f"note: {note}")
    if problem := reader.error or reader.report()["damage"]:
        print(f"error: {problem}")
    return not problem
