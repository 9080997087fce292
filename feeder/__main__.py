"""The feeder's commands, which Postgres runs. People use `geotweets inspect`.

rows DATA_DIR FILES_JSON   files as binary COPY data
list DATA_DIR START END    the files of these hours, and ignored ones, as text COPY data

If the package was upgraded, run `geotweets install`: the SQL of an earlier version asks otherwise.
"""

import json
import sys
from collections.abc import Iterator, Sequence
from datetime import datetime

from . import folder

_COPY_ESCAPES = str.maketrans({"\\": r"\\", "\t": r"\t", "\n": r"\n", "\r": r"\r"})


def main(arguments: Sequence[str]) -> None:
    """Imports wait for their command: a listing must start in far less time than Arrow does."""
    match arguments:
        case "rows", data_dir, files:
            from .stream import stream

            _write_behind(stream(data_dir, json.loads(files)))
        case "list", data_dir, start, end:
            span = map(datetime.fromisoformat, (start, end))
            sys.stdout.writelines(map(_copy_line, folder.entries(data_dir, *span)))
        case _:
            sys.exit(__doc__)


def _write_behind(pieces: Iterator[bytes]) -> None:
    """Make the next piece while Postgres takes in this one."""
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(1) as writer:
        written = writer.submit(sys.stdout.buffer.write, b"")
        for piece in pieces:
            written.result()
            written = writer.submit(sys.stdout.buffer.write, piece)
        written.result()


def _copy_line(entry: folder.Entry) -> str:
    path, feed, hour, size, mtime_ns, *_ = entry
    if path and hour and path.isprintable() and "\\" not in path:  # Nearly all, and far quicker.
        return f"{path}\t{feed}\t{hour.isoformat()}\t{size}\t{mtime_ns}\t\\N\t\\N\n"
    path = path and path.translate(_COPY_ESCAPES)
    return "\t".join(r"\N" if value is None else str(value) for value in (path, *entry[1:])) + "\n"


if __name__ == "__main__":
    main(sys.argv[1:])
