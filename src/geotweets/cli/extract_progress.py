"""The progress bar of `extract` and `count`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from .output import counted

if TYPE_CHECKING:
    from ..extract.copy_out import Progress


@contextmanager
def progress_bar(progress: "Progress") -> Iterator[None]:
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console
    from rich.live import Live
    from rich.progress import Progress as Bar

    bar = Bar()
    task = bar.add_task("")

    def current() -> Bar:
        tweets = f"{counted(progress.rows, 'tweet')}, {progress.bytes >> 20:,} MB"
        tweets = tweets if progress.bytes else ""
        bar.update(task, total=progress.steps, completed=progress.steps_done, description=tweets)
        return bar

    with Live(get_renderable=current, console=Console(stderr=True), transient=True):
        yield
