from datetime import date
from pathlib import Path

import click

from ..draft import draft_of
from ..report import Days, is_report, read_facts, render
from . import options
from .output import say, show
from .target import Target, pass_target


@click.command()
@click.argument("out", metavar="OUT.html", type=click.Path(dir_okay=False, path_type=Path))
@options.first_day
@options.last_day
@click.option("--overwrite", is_flag=True, help="Replace OUT even if it is not an earlier report.")
@pass_target
def report(
    target: Target, out: Path, first_day: date | None, last_day: date | None, overwrite: bool
) -> None:
    """Write one page on the archive's coverage, which opens offline."""
    options.check_day_order(first_day, last_day)
    if out.suffix.lower() not in (".html", ".htm"):
        raise click.UsageError("OUT must end in .html.")
    if out.exists() and out.stat().st_size and not (overwrite or is_report(out)):
        raise click.UsageError(f"{out} exists and is not a report. Add --overwrite to replace it.")
    with draft_of(out) as draft:
        facts = read_facts(target.connect(), Days(first_day, last_day))
        draft.write_text(render(facts), encoding="utf-8")
    if facts.caveat:
        say(facts.caveat)
    show(f"Wrote {out}.")
