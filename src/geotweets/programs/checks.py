"""Finds out, as the server's OS user, whether the folders can be used."""

import os
import pwd
import sys
import tempfile
from collections.abc import Callable

from ..feeder.folder import entries
from . import in_words


def check(data_dir: str, output_dir: str) -> dict[str, object]:
    from ..feeder import stream  # noqa: F401  Loading it proves that the libraries are in reach.

    return {
        "user": pwd.getpwuid(os.geteuid()).pw_name,
        "data_problem": _problem(_try_reading, data_dir),
        "output_problem": _problem(_try_writing, output_dir),
    }


def machine() -> dict[str, object]:
    # A container may be confined to some of the machine's cores.
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
    return {"cores": cores or 1}


def _try_reading(data_dir: str) -> None:
    for entry in entries(data_dir):
        if entry.path and entry.hour and entry.size and entry.size > 0:
            with open(os.path.join(data_dir, entry.path), "rb"):
                return


def _try_writing(output_dir: str) -> None:
    os.listdir(output_dir)
    with tempfile.TemporaryFile(dir=output_dir, buffering=0) as file:
        file.write(b"x")


def _problem(attempt: Callable[[str], None], folder: str) -> str | None:
    try:
        attempt(folder)
    except OSError as error:
        return in_words(error)
    return None
