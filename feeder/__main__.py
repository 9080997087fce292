"""The feeder's commands, which Postgres runs. People use `geotweets inspect`.

rows DATA_DIR FILES_JSON        files as binary COPY data
list DATA_DIR START END         the files of these hours, and ignored ones, as text COPY data
checksums DATA_DIR PATHS_JSON   one line of JSON with each file's version and checksum

If the package was upgraded, run `geotweets install`: the SQL of an earlier version asks otherwise.
"""

import fcntl
import gc
import json
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime

from . import folder

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_COPY_ESCAPES = str.maketrans({"\\": r"\\", "\t": r"\t", "\n": r"\n", "\r": r"\r"})


def main(arguments: Sequence[str]) -> None:
    """Imports wait for their command: most must start in far less time than Arrow does."""
    match arguments:
        case "rows", data_dir, files:
            _write_rows(data_dir, files)
        case "list", data_dir, start, end:
            span = map(datetime.fromisoformat, (start, end))
            sys.stdout.writelines(map(_copy_line, folder.entries(data_dir, *span)))
        case "checksums", data_dir, paths:
            from .stored import fingerprint

            print(json.dumps([fingerprint(data_dir, path) for path in json.loads(paths)]))
        case _:
            sys.exit(__doc__)


def _write_rows(data_dir: str, files: str) -> None:
    sys.meta_path.insert(0, _HidePandas())
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # numpy's other threads would only spin.
    _keep_freed_memory()
    gc.disable()  # Imports make many objects, and no garbage.
    from .stream import stream

    gc.freeze()
    gc.enable()
    if sys.platform == "linux":
        with suppress(OSError):  # A larger pipe means fewer switches between processes.
            fcntl.fcntl(sys.stdout, fcntl.F_SETPIPE_SZ, 1 << 20)
    _write_behind(stream(data_dir, json.loads(files)))
    sys.stdout.flush()
    os._exit(0)  # COPY would wait while Python takes the libraries apart.


def _write_behind(pieces: Iterator[bytes]) -> None:
    """Make the next piece while Postgres takes in this one."""
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(1) as writer:
        written = writer.submit(sys.stdout.buffer.write, b"")
        for piece in pieces:
            written.result()
            written = writer.submit(sys.stdout.buffer.write, piece)
        written.result()


def _keep_freed_memory() -> None:
    """glibc would return each chunk's buffers to the system, and take fresh pages for the next."""
    import ctypes

    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_M_MMAP_THRESHOLD, 10 << 20)
        mallopt(_M_TRIM_THRESHOLD, 40 << 20)


def _copy_line(entry: folder.Entry) -> str:
    path, feed, hour, size, mtime_ns, *_ = entry
    if path and hour and path.isprintable() and "\\" not in path:  # Nearly all, and far quicker.
        return f"{path}\t{feed}\t{hour.isoformat()}\t{size}\t{mtime_ns}\t\\N\t\\N\n"
    path = path and path.translate(_COPY_ESCAPES)
    return "\t".join(r"\N" if value is None else str(value) for value in (path, *entry[1:])) + "\n"


class _HidePandas:
    """Arrow loads pandas wherever it is installed, which slows every start."""

    def find_spec(self, name: str, *_: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)


if __name__ == "__main__":
    main(sys.argv[1:])
