"""The filters of `extract` and `count`, as users write them."""

import re
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..errors import GeotweetsError
from . import options
from .extract_output import tell_of_skipped
from .output import say

if TYPE_CHECKING:
    from ..extract.filters import Filters

FILE = click.Path(exists=True, path_type=Path)


def _read_bbox(_: click.Context, __: click.Parameter, text: str | None) -> list[float] | None:
    if text is None:
        return None
    from ..extract.filters import checked_box

    try:
        return checked_box([float(number) for number in text.split(",")])
    except ValueError:
        raise click.BadParameter("Write four numbers: WEST,SOUTH,EAST,NORTH.") from None
    except GeotweetsError as error:
        raise click.BadParameter(str(error)) from None


def _read_list(_: click.Context, __: click.Parameter, texts: tuple[str, ...]) -> list[str] | None:
    return [item for text in texts for item in _items(text)] or None


def _read_once(_: click.Context, __: click.Parameter, texts: tuple[str, ...]) -> str | None:
    if len(texts) > 1:
        raise click.BadParameter("Give it once: flood,storm for either, and add --all for both.")
    return texts[0] if texts else None


def _list_option(*names: str, metavar: str, help: str) -> Callable[[Any], Any]:
    return click.option(*names, metavar=metavar, multiple=True, callback=_read_list, help=help)


_OPTIONS = [
    options.first_day,
    options.last_day,
    _list_option("--word", "words", metavar="WORDS", help="Whole words, in any letter case."),
    _list_option("--hashtag", "hashtags", metavar="TAGS", help="Hashtags, in any letter case."),
    click.option(
        "--match",
        metavar="TEXTS",
        multiple=True,
        callback=_read_once,
        help="Keywords, also within words, or /a regular expression/. Letter case is ignored.",
    ),
    click.option(
        "--all", "all_words", is_flag=True, help="Require every word, hashtag and keyword."
    ),
    click.option(
        "--bbox",
        metavar="W,S,E,N",
        callback=_read_bbox,
        help="A box in degrees. With W above E it crosses the 180th meridian.",
    ),
    click.option("--within", metavar="FILE", type=FILE, help="The polygons of a GeoJSON file."),
    _list_option("--lang", "languages", metavar="CODES", help="Languages, such as en,es."),
    _list_option("--user", "users", metavar="USERS", help="User ids or @names."),
    click.option("--ids", metavar="FILE", type=FILE, help="Tweet ids, as --ids-only writes them."),
    click.option("--gps-only", is_flag=True, help="Only tweets with a GPS position."),
    click.option(
        "--max-error",
        metavar="METRES",
        type=click.FloatRange(min=0),
        help="Only positions known to be this exact.",
    ),
]


def filter_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the options, and hands them to the command as `filters`."""

    @wraps(command)
    def with_filters(**given: Any) -> None:
        command(filters=_take_filters(given), **given)

    for option in reversed(_OPTIONS):
        option(with_filters)
    return with_filters


def _take_filters(given: dict[str, Any]) -> "Filters":
    # Imported here, so that --help starts without pyarrow.
    from ..extract.filters import Filters

    match, users = given.pop("match"), given.pop("users") or []
    plain = {name: given.pop(name) for name in Filters.__annotations__.keys() & given.keys()}
    options.check_day_order(plain["first_day"], plain["last_day"])
    if plain["all_words"] and not (plain["words"] or plain["hashtags"] or match):
        raise click.UsageError("--all goes with --word, --hashtag or --match.")
    filters = Filters.of(
        **plain,
        pattern=None if match is None else _pattern(match, plain["all_words"]),
        user_ids=[each for each in users if each.isdigit()] or None,
        user_names=[each for each in users if not each.isdigit()] or None,
    )
    tell_of_skipped(filters.within)
    return filters


def _pattern(text: str, needs_all: bool) -> str:
    if regular_expression := re.fullmatch("/(.+)/i?", text, re.DOTALL):
        return regular_expression[1]
    if re.search(r"[|\\\[*^]", text):
        say(f"Looking for {text} as written. For a regular expression, write /{text}/.")
    keywords = [re.escape(item) for item in _items(text)]
    return "^" + "".join(f"(?=.*{each})" for each in keywords) if needs_all else "|".join(keywords)


def _items(text: str) -> list[str]:
    items = [item.strip() for item in text.split(",")]
    if not all(items):
        raise click.BadParameter(f"{text!r} has an empty item.")
    return items
