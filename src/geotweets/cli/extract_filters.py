"""The filters of `extract` and `count`, as users write them."""

import re
from collections.abc import Callable
from functools import wraps
from inspect import signature
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..errors import GeotweetsError
from .options import SOUGHT_USER_LIST
from .output import printable, say

if TYPE_CHECKING:
    from ..extract.filters import Filters
    from ..regions import Regions

FILE = click.Path(exists=True, path_type=Path)


class _Boundaries(click.Path):
    """A file, or one of its layers as FILE:LAYER."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        file = str(value).rpartition(":")[0]
        return value if file and Path(file).exists() else super().convert(value, param, ctx)


BOUNDARIES = _Boundaries(exists=True)


def _read_boxes(
    _: click.Context, __: click.Parameter, texts: tuple[str, ...]
) -> list[list[float]] | None:
    try:
        return [[float(n) for n in text.split(",")] for text in texts] or None
    except ValueError:
        raise click.BadParameter("Write four numbers: WEST,SOUTH,EAST,NORTH.") from None


def _read_list(_: click.Context, __: click.Parameter, texts: tuple[str, ...]) -> list[str] | None:
    return [item for text in texts for item in _items(text)] or None


def _read_once(_: click.Context, __: click.Parameter, texts: tuple[str, ...]) -> str | None:
    if len(texts) > 1:
        raise click.BadParameter("Give it once: flood,storm for either, and add --all for both.")
    return texts[0] if texts else None


def list_option(*names: str, metavar: str, help: str) -> Callable[[Any], Any]:
    return click.option(*names, metavar=metavar, multiple=True, callback=_read_list, help=help)


_OPTIONS = [
    click.option(
        "--from", "first_day", metavar="DAY", help="The first day, as YYYY-MM-DD, or a time on it."
    ),
    click.option(
        "--to", "last_day", metavar="DAY", help="The last day, included, or the time to end at."
    ),
    click.option(
        "--tz", metavar="ZONE", help="The zone of days, times and periods.  [default: UTC]"
    ),
    list_option(
        "--word", "words", metavar="TERMS", help="Words, phrases, prefix*, #tags and -exclusions."
    ),
    click.option(
        "--words-from",
        metavar="FILE",
        type=FILE,
        multiple=True,
        help="Such terms, one a line or in a table's column word.",
    ),
    list_option("--hashtag", "hashtags", metavar="TAGS", help="Hashtags, in any letter case."),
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
        multiple=True,
        callback=_read_boxes,
        help="A box in degrees. With W above E it crosses the 180th meridian.",
    ),
    click.option(
        "--within",
        metavar="FILE",
        type=BOUNDARIES,
        multiple=True,
        help="The polygons of a zipped Shapefile, a GeoPackage or GeoJSON.",
    ),
    list_option("--lang", "languages", metavar="CODES", help="Languages, such as en,es."),
    list_option(
        "--user",
        "users",
        metavar="USERS",
        help="User ids, or @names. A name misses tweets under the account's other names.",
    ),
    click.option(
        "--users-from",
        metavar="FILE",
        type=SOUGHT_USER_LIST,
        multiple=True,
        help="A list of user ids or @names.",
    ),
    click.option(
        "--ids",
        metavar="FILE",
        type=FILE,
        multiple=True,
        help="Tweet ids, as --ids-only writes them.",
    ),
    click.option("--gps-only", is_flag=True, help="Only tweets with a GPS position."),
    click.option(
        "--max-error",
        metavar="METRES",
        type=click.FloatRange(min=0),
        help="Only positions known to be this exact.",
    ),
    click.option(
        "--sample",
        metavar="PERCENT",
        type=click.FloatRange(0, 100, min_open=True),
        help="A random share of the tweets, the same on every run.",
    ),
    click.option("--seed", metavar="N", type=int, help="Draws another sample.  [default: 0]"),
    click.option(
        "--regions",
        metavar="FILE",
        type=BOUNDARIES,
        help="Adds the column region, from boundaries as for --within.",
    ),
    click.option("--region-name", metavar="PROPERTY", help="The property that names the regions."),
]


def filter_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the options, and hands them to the command as `filters` and `regions`."""

    @wraps(command)
    def with_filters(**given: Any) -> None:
        from ..extract.filters import BadFilterError

        filters, regions = _take_filters(given), _take_regions(given)
        try:
            command(filters=filters, regions=regions, **given)
        except BadFilterError as error:
            raise click.UsageError(printable(str(error))) from None

    for option in reversed(_OPTIONS):
        option(with_filters)
    return with_filters


def _take_filters(given: dict[str, Any]) -> "Filters":
    # Imported here, so that --help starts without pyarrow.
    from ..extract.filters import Filters
    from ..extract.times import span_of, zone_named
    from ..extract.word_lists import read_words
    from ..id_lists import SOUGHT_TWEETS, read_list

    match, users = given.pop("match"), given.pop("users") or []
    plain = {name: given.pop(name) for name in signature(Filters.of).parameters.keys() & given}
    for words in map(read_words, given.pop("words_from")):
        say(" ".join([words.summary(), *words.notes()]))
        plain["words"] = (plain["words"] or []) + words.terms
    plain["within"] = plain["within"] or None
    lists = [*given.pop("users_from"), *(read_list(f, SOUGHT_TWEETS) for f in plain.pop("ids"))]
    for note in (note for listed in lists for note in listed.notes()):
        say(note)
    try:
        span_of(plain["first_day"], plain["last_day"], zone_named(plain["tz"]))
    except GeotweetsError as error:
        raise click.UsageError(f"{error} {error.hint or ''}".strip()) from None
    if plain["seed"] is not None and plain["sample"] is None:
        raise click.UsageError("--seed goes with --sample.")
    if plain["all_words"] and not (plain["words"] or plain["hashtags"] or match):
        raise click.UsageError("--all goes with --word, --hashtag or --match.")
    filters = Filters.of(
        **plain,
        pattern=None if match is None else _pattern(match, plain["all_words"]),
        user_ids=[each for each in users if each.isdigit()] or None,
        user_names=[each for each in users if not each.isdigit()] or None,
    ).with_lists(lists)
    if filters.user_names:
        say("Note: A name misses the tweets that its account wrote under other names. Ids do not.")
    has_words = any(word[0] != "-" for word in filters.words or ())
    if has_words and filters.hashtags and not filters.all_words:
        say("Note: A tweet needs both a word and a hashtag. For either, give --word 'rain,#storm'.")
    return filters


def _take_regions(given: dict[str, Any]) -> "Regions | None":
    source, name_property = given.pop("regions"), given.pop("region_name")
    if source is None:
        if name_property is not None:
            raise click.UsageError("--region-name goes with --regions.")
        return None
    from ..regions import read_regions

    return read_regions(source, name_property)


def _pattern(text: str, needs_all: bool) -> str:
    """Between slashes, which Filters takes off."""
    if re.fullmatch("/(.+)/i?", text, re.DOTALL):
        return text
    if re.search(r"[|\\\[*^]", text):
        say(f"Looking for {text} as written. For a regular expression, write /{text}/.")
    keywords = [re.escape(item) for item in _items(text)]
    every = "^" + "".join(f"(?=.*{each})" for each in keywords)
    return f"/{every if needs_all else '|'.join(keywords)}/"


def _items(text: str) -> list[str]:
    from ..extract.word_lists import split

    items = split(text)
    if not (items and all(items)):
        raise click.BadParameter(f"{text!r} has an empty item.")
    return items
