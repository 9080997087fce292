"""What `extract` and `count` say beside their result: progress, and what was left out."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from .output import Exit, counted, say

if TYPE_CHECKING:
    from ..extract.copy_out import Progress
    from ..extract.filters import Filters
    from ..extract.selection import Selection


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


def tell_of_missing_ids(filters: "Filters", found: int) -> None:
    if filters.ids is not None:
        say(
            f"Of {counted(len(filters.ids), 'id')}, {len(filters.ids) - found:,} not found"
            " in the archive, or left out by another filter."
        )


def end_with_caveats(selection: "Selection", warnings: Iterable[str] = ()) -> None:
    for note in selection.notes():
        say(f"Note: {note}")
    for warning in (warnings := [*selection.coverage.warnings(), *warnings]):
        say(f"Warning: {warning}")
    if warnings:
        sys.exit(Exit.ATTENTION)
