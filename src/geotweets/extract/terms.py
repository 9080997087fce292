"""Lists of words, languages and users as people give them. SQL reads what a term means."""

import warnings
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from os import PathLike
from pathlib import Path

import numpy as np
import pyarrow as pa
from psycopg2.errors import InvalidParameterValue

from ..database import Database
from ..errors import GeotweetsError
from ..id_lists.entries import MAX_FAULTS, refusal
from .word_lists import LAYOUT, Term, fault_of, read_words, split

Texts = str | int | Iterable[str | int] | PathLike[str] | None


def as_texts(given: Texts, name: str) -> list[str] | None:
    """From one text, a file, or a list, Series or array."""
    if given is None:
        return None
    if isinstance(given, PathLike):
        listed = read_words(Path(given))
        if name not in ("words", "hashtags"):  # Those are judged later, with SQL's help.
            for term in filter(fault_of, listed.terms):
                raise GeotweetsError(f"{term.place}: {fault_of(term)}.", "Give one a line.")
        for note in listed.notes():
            warnings.warn(note, stacklevel=2)
        return list(listed.terms)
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


def refuse_unclear_terms(db: Database, words: list[str], hashtags: list[str]) -> None:
    """Names every bad line of a file at once, where SQL would stop at the first."""
    faults: dict[str, str | None] = {}
    for terms, are_hashtags in ((words, False), (hashtags, True)):
        listed = [term for term in terms if isinstance(term, Term)]
        found = _faults(db, listed, [*map(fault_of, listed)], are_hashtags)
        faults |= islice(found, MAX_FAULTS + 1)
    if faults:
        raise refusal(list(faults), " ".join(filter(None, dict.fromkeys(faults.values()))))


def _faults(
    db: Database, terms: list[Term], seen: list[str | None], are_hashtags: bool
) -> Iterator[tuple[str, str | None]]:
    """Each with its hint, found by halving the list. `seen` has what Python has against each."""
    fault, hint = next(filter(None, seen), None), LAYOUT
    if terms and not fault:
        lists = (None, terms) if are_hashtags else (terms, None)
        try:
            db.execute("SELECT count(*) FROM _terms(%s, %s, FALSE)", *lists)
        except InvalidParameterValue as error:
            fault, hint = error.diag.message_primary, error.diag.message_hint or ""
    if fault and len(terms) == 1:
        yield f"{terms[0].place}: {fault}.", hint
    elif fault:
        for half in (slice(len(terms) // 2), slice(len(terms) // 2, None)):
            yield from _faults(db, terms[half], seen[half], are_hashtags)


def _as_text(item: object, name: str) -> str:
    if isinstance(item, float | np.floating) and not np.isnan(item):
        raise GeotweetsError(f"{name} holds floats, which round ids. Give text or integers.")
    if isinstance(item, bool) or not isinstance(item, str | int | np.integer):
        raise GeotweetsError(f"{name} holds {item!r}, which is neither text nor an integer.")
    return item if isinstance(item, Term) else str(item).strip()
