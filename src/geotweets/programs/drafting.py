"""Writes an export's draft, since COPY to a path would follow a link. It must start quickly."""

import io
import os
import sys
import time

from .plain_files import create

PIECE = 1 << 20


def draft(path: str, export_format: str, stem: str) -> None:
    kinds = (export_format, "csv", "csv.gz", "csv.stale", "csv.gz.stale")
    earlier = [f"{stem}.{kind}" for kind in kinds]
    with create(path, like=next(filter(os.path.isfile, earlier), None)) as file:
        if export_format == "csv":
            _pass_on(file)
        else:
            from .exports import compress

            compress(file)


def _pass_on(file: io.BufferedWriter) -> None:
    is_roomy = _widen_pipe()
    buffer = memoryview(bytearray(PIECE))
    written = sent = 0
    while size := os.readv(0, [buffer]):
        written += file.write(buffer[:size])
        if sys.platform == "linux" and written - sent >= 4 * PIECE:
            # This starts the writing to disk, so the hour holds its locks through a short sync.
            os.posix_fadvise(file.fileno(), sent, written - sent, os.POSIX_FADV_DONTNEED)
            sent = written
        elif is_roomy and written > PIECE and size < PIECE // 2:
            time.sleep(0.001)  # Or Postgres would wake us for every 4 kB.


def _widen_pipe() -> bool:
    if sys.platform != "linux":
        return False
    import fcntl

    try:
        fcntl.fcntl(0, fcntl.F_SETPIPE_SZ, PIECE)
    except OSError:  # The user's pipes have used up their allowance.
        return False
    return True
