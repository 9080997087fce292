"""Lists of words, languages and users as people give them. SQL reads what a term means."""

import re
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path

import numpy as np
import pyarrow as pa
from psycopg2.extensions import AsIs

from ..database import Database
from ..errors import GeotweetsError

Texts = str | int | Iterable[str | int] | PathLike[str] | None

# A comma ends an item, unless it stands within the quotes with which the item begins.
_ITEM = re.compile(r'(?:^|,)((?:\s*-?["“„][^"“”]*["“”])?[^,]*)')
# Trying the pattern makes a faulty one an error, even if no tweet gets as far as it.
_TESTS = """
    SELECT pattern, _pattern_sieve(given), _term_sieve(words, hashtags, every),
        _term_keys(words, hashtags, every)::text, _term_queries(words, hashtags, every)::text,
        _term_table(words, hashtags, every)::text, _matches('', pattern)
    FROM (SELECT %s::text, %s::text[], %s::text[], %s) AS t (given, words, hashtags, every),
        _any_case(_unescaped(given)) AS pattern
"""
_ARGUMENTS = """
    p_pattern => %s, p_pattern_sieve => %s,
    p_sieve => %s, p_keys => %s, p_queries => %s, p_table => %s
"""


def text_arguments(
    db: Database,
    pattern: str | None,
    words: list[str] | None,
    hashtags: list[str] | None,
    all_words: bool,
) -> AsIs:
    """The last arguments of _passes_filters(), worked out once for all statements."""
    [(*tests, _)] = db.execute(_TESTS, pattern, words, hashtags, all_words)
    return AsIs(db.bind(_ARGUMENTS, *tests))


def as_texts(given: Texts, name: str) -> list[str] | None:
    """From one text, a file, or a list, Series or array."""
    if given is None:
        return None
    if isinstance(given, PathLike):
        return read_terms(Path(given))
    if isinstance(given, str):
        return split(given) or [given]
    if isinstance(given, pa.Array | pa.ChunkedArray):
        given = given.to_pylist()
    elif isinstance(given, int | float | np.number):
        given = [given]
    # A DataFrame would give the names of its columns, and bytes their numbers.
    if (
        not isinstance(given, Iterable)
        or isinstance(given, Mapping | bytes | bytearray)
        or len(getattr(given, "shape", [1])) != 1
    ):
        raise GeotweetsError(
            f"{name} is a {type(given).__name__}.",
            "Give a text, a list, a Series or an array of one dimension.",
        )
    return [_as_text(item, name) for item in given]


def split(text: str) -> list[str]:
    """At commas and line breaks. Blank lines are skipped, and a comma may end a line of several."""
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    if len(lines) > 1:
        lines = [line.removesuffix(",") for line in lines]
    return [item.strip() for line in lines for item in _ITEM.findall(line)]


def read_terms(path: Path) -> list[str]:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise GeotweetsError(f"{path} is not text in UTF-8.", "Save it so, with one term a line.")
    if not (terms := split(text)):
        raise GeotweetsError(f"{path} is empty.")
    return terms


def _as_text(item: object, name: str) -> str:
    if isinstance(item, float | np.floating) and not np.isnan(item):
        raise GeotweetsError(f"{name} holds floats, which round ids. Give text or integers.")
    if isinstance(item, bool) or not isinstance(item, str | int | np.integer):
        raise GeotweetsError(f"{name} holds {item!r}, which is neither text nor an integer.")
    return str(item).strip()
