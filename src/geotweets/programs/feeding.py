"""Starts the feeder as a program of the server, in a process that is tuned for it."""

import fcntl
import gc
import os
import signal
import sys
from contextlib import suppress

from ..without_pandas import without_pandas

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


@without_pandas()
def feeder(command: str, *arguments: str) -> None:
    # A cancel signals the backend's whole process group. Python would answer with a traceback,
    # and could hang in its threads with the pipe open.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGPIPE):
        signal.signal(number, signal.SIG_DFL)
    from ..feeder.__main__ import main

    if command == "rows":
        _prepare_for_rows()
    main([command, *arguments])


def _prepare_for_rows() -> None:
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # numpy's other threads would only spin.
    _keep_freed_memory()
    gc.disable()  # Imports make many objects, and no garbage.
    from ..feeder import stream  # noqa: F401

    gc.freeze()
    gc.enable()
    if sys.platform == "linux":
        with suppress(OSError):  # A larger pipe means fewer switches between processes.
            fcntl.fcntl(sys.stdout, fcntl.F_SETPIPE_SZ, 1 << 20)


def _keep_freed_memory() -> None:
    """glibc would return each chunk's buffers to the system, and take fresh pages for the next."""
    import ctypes

    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_M_MMAP_THRESHOLD, 10 << 20)
        mallopt(_M_TRIM_THRESHOLD, 40 << 20)
