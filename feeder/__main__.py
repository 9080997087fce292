"""The feeder's commands. Postgres runs all but `show`, which is for people."""

import argparse
import fcntl
import json
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime

from . import folder

_COPY_ESCAPES = str.maketrans({"\\": r"\\", "\t": r"\t", "\n": r"\n", "\r": r"\r"})


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(prog="feeder", description=__doc__)
    command = top.add_subparsers(dest="command", required=True).add_parser

    show = command("show", help="print one file's rows, bad records and counts")
    show.add_argument("file")
    show.add_argument("--feed", choices=folder.FEEDS, help="default: told from the path")
    show.add_argument("--limit", type=int, default=5, help="of rows, and of bad records")

    rows = command("rows", help="write files as binary COPY data")
    rows.add_argument("data_dir")
    rows.add_argument("files", type=json.loads)

    listing = command("list", help="write a data folder's files as text COPY data")
    listing.add_argument("data_dir")
    listing.add_argument("start", type=datetime.fromisoformat)
    listing.add_argument("end", type=datetime.fromisoformat)
    return top


def main(arguments: Sequence[str] | None = None) -> None:
    """Imports wait for their command: most must start in far less time than Arrow does."""
    sys.meta_path.insert(0, _HidePandas())
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # numpy's other threads would only spin.

    args = parser().parse_args(arguments)
    match args.command:
        case "rows":
            from .stream import stream

            if sys.platform == "linux":
                with suppress(OSError):  # A larger pipe means fewer switches between processes.
                    fcntl.fcntl(sys.stdout, fcntl.F_SETPIPE_SZ, 1 << 20)
            sys.stdout.buffer.writelines(stream(args.data_dir, args.files))
        case "list":
            sys.stdout.writelines(
                map(_copy_line, folder.entries(args.data_dir, args.start, args.end))
            )
        case "show":
            from .show import show

            sys.exit(not show(args.file, args.feed, args.limit))


def _copy_line(entry: folder.Entry) -> str:
    path, feed, hour, size, mtime_ns = entry
    if path and hour and path.isprintable() and "\\" not in path:  # Nearly all, and far quicker.
        return f"{path}\t{feed}\t{hour.isoformat()}\t{size}\t{mtime_ns}\n"
    path = path and path.translate(_COPY_ESCAPES)
    return "\t".join(r"\N" if value is None else str(value) for value in (path, *entry[1:])) + "\n"


class _HidePandas:
    """Arrow loads pandas wherever it is installed, which slows every start."""

    def find_spec(self, name: str, *_: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)


if __name__ == "__main__":
    main()
