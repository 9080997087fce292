"""Options and argument types that several commands share."""

import sys
from collections import Counter
from contextlib import suppress
from datetime import UTC, date, datetime
from io import BufferedReader
from pathlib import Path
from typing import Any, cast

import click

from ..errors import GeotweetsError
from .output import printable


class _Day(click.DateTime):
    name = "day"

    def get_metavar(self, param: click.Parameter, ctx: click.Context) -> str | None:  # type: ignore[override]
        return "DAY" if isinstance(param, click.Option) else None

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        moment: datetime = super().convert(value, param, ctx)
        return moment.date()


class _Hour(click.DateTime):
    """In UTC, unless it is written with an offset."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        with suppress(OverflowError, TypeError, ValueError):
            if (moment := datetime.fromisoformat(value)).tzinfo:
                value = moment.astimezone(UTC).replace(tzinfo=None).isoformat()
        return super().convert(value, param, ctx)


class _IdList(click.Path):
    """Gives an IdList of the kind that has this name in id_lists. - is stdin."""

    def __init__(self, kind: str) -> None:
        super().__init__(exists=True, allow_dash=True)
        self.kind = kind

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        # Imported here, so that --help starts without numpy and pyarrow.
        from .. import id_lists

        super().convert(value, param, ctx)
        source = cast(BufferedReader, sys.stdin.buffer) if value == "-" else Path(value)
        try:
            return id_lists.read_list(source, getattr(id_lists, self.kind))
        except GeotweetsError as error:
            raise click.UsageError(printable(f"{error} {error.hint or ''}"), ctx) from None


TWEET_LIST, USER_LIST = _IdList("TWEETS"), _IdList("USERS")
SOUGHT_TWEET_LIST, SOUGHT_USER_LIST = _IdList("SOUGHT_TWEETS"), _IdList("SOUGHT_USERS")
DAY = _Day(["%Y-%m-%d"])
MONTH = _Day(["%Y-%m", "%Y-%m-%d"])
HOUR = _Hour([f"%Y-%m-%d{between}%H{rest}" for between in " T" for rest in ("", ":00", ":00:00")])
# Not checked here: the folders are on the server's machine, which may be another.
_FOLDER = click.Path(readable=False, path_type=Path)

as_json = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
first_day = click.option(
    "--from", "first_day", type=DAY, help="The first day in UTC, as YYYY-MM-DD."
)
last_day = click.option("--to", "last_day", type=DAY, help="The last day, included.")
data_dir = click.option(
    "--data-dir", type=_FOLDER, metavar="DIR", help="The folder that holds cga/ and sbg/."
)
output_dir = click.option(
    "--output-dir", type=_FOLDER, metavar="DIR", help="The folder for the hourly exports."
)
jobs = click.option(
    "--jobs",
    "-j",
    type=click.IntRange(min=1),
    metavar="N",
    envvar="GEOTWEETS_JOBS",
    help="Connections that share the hours.  [default: as installed]",
)


def refuse_repeats(command: click.Command, args: list[str]) -> None:
    """Of an option that takes one value, click would keep the last and drop the others."""
    # A resilient parser leaves other mistakes to the real one.
    ctx = click.Context(command, resilient_parsing=True, **command.context_settings)
    _, _, given = command.make_parser(ctx).parse_args(list(args))
    for option, times in Counter(given).items():
        if times == 1 or not isinstance(option, click.Option) or option.multiple:
            continue
        if option.secondary_opts or not option.is_flag:
            names = "/".join([option.opts[0], *option.secondary_opts])
            raise click.UsageError(f"{names} is given {times} times. Give it once.")


def check_day_order(first_day: date | None, last_day: date | None) -> None:
    if first_day and last_day and first_day > last_day:
        raise click.UsageError(f"The first day, {first_day}, is after the last, {last_day}.")
