"""What the entries of a list may be, and how they become ids."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ..errors import GeotweetsError
from ..feeder.faults import excerpt
from ..feeder.header import SEPARATORS

Ids = NDArray[np.int64]

BATCH_SIZE = 1 << 16
BETWEEN_IDS = f" {SEPARATORS}"
FLOAT = re.compile(r"\d+\.\d+|[\d.,]+[eE]\+?\d+")
GROUPED_DIGITS = re.compile(r"\d{1,3}([,.'\s]\d{3})+")
ROUNDING_HINT = "Floats, spreadsheets, JavaScript and jq round ids. Take them from the original."
# pandas writes 12.0 in a column with gaps. Past 15 digits that may have lost some.
_NUMBER = r"(\d{1,19})|(\d{1,15})\.0"


class Kind(NamedTuple):
    name: str
    columns: tuple[str, ...]  # The first of them that a header has is read.
    spelling: str  # Its groups hold the digits.
    hint: str

    @property
    def layout(self) -> str:
        return f"Give one id a line, or a header that names their column {self.columns[0]}."


TWEETS = Kind(
    "tweet",
    ("message_id", "tweet_id", "tweet_ids", "status_id", "id_str", "id", "ids"),
    rf"{_NUMBER}|https?://[^\s,;]+/status(?:es)?/(\d{{1,19}})(?:[/?#][^\s,;|]*)?",
    "Give the digits of its id, or a link to the tweet.",
)
USERS = Kind(
    "user",
    ("user_id", "user_ids", "sender_id", "author_id"),
    _NUMBER,
    "Give the digits of user_id, never a name: names change hands.",
)


class Batch(NamedTuple):
    entries: Any  # Arrow's texts at first, and then ids.
    places: NDArray[np.uint32]
    unit: str = "line"


@dataclass
class IdList:
    ids: Ids = field(default_factory=lambda: np.empty(0, np.int64))  # Sorted, without repeats.
    reasons: Counter[str] = field(default_factory=Counter)  # Of compliance results that delete.
    skipped: Counter[str] = field(default_factory=Counter)
    titles: list[str] = field(default_factory=list)
    batches: list[Batch] = field(default_factory=list, repr=False)

    def in_parts(self) -> Iterator[list[int]]:
        """As Python's integers, all the ids at once would take five times the memory."""
        return (
            self.ids[at : at + BATCH_SIZE].tolist() for at in range(0, len(self.ids), BATCH_SIZE)
        )

    def notes(self) -> list[str]:
        """What was passed over, for whoever must confirm the list."""
        titles = [f"Skipped as a title: {excerpt(title)}." for title in self.titles]
        return titles + [f"Skipped {what}: {count:,}." for what, count in self.skipped.items()]

    def places_of(self, ids: Iterable[int]) -> dict[int, str]:
        """Where each of these ids first stands, such as "line 3"."""
        wanted = np.fromiter(ids, np.int64)
        found: dict[int, str] = {}
        for given, places, unit in self.batches:
            for index in np.flatnonzero(np.isin(given, wanted)):
                found.setdefault(int(given[index]), f"{unit} {places[index]}")
        return found


def to_ids(batch: Batch, kind: Kind, listed: IdList) -> Batch:
    is_given = pc.not_equal(batch.entries, "").fill_null(False)
    if is_given.false_count:
        listed.skipped["rows without an id"] += is_given.false_count
    texts, places = batch.entries.filter(is_given), batch.places[np.asarray(is_given)]
    digits = texts
    if _are_digits(texts).false_count:
        groups = "".join(rf"\{n + 1}" for n in range(re.compile(kind.spelling).groups))
        digits = pc.replace_substring_regex(texts, f"^(?:{kind.spelling})$", groups)
        digits = pc.if_else(_are_digits(digits), digits, "0")
    ids = digits.cast(pa.uint64()).to_numpy().astype(np.int64)  # Too large a one turns negative.
    for wrong in np.flatnonzero(ids <= 0)[:1]:
        raise no_id(texts[wrong].as_py(), f"{batch.unit} {places[wrong]}", kind)
    return Batch(ids, places, batch.unit)


def _are_digits(texts: pa.Array) -> pa.BooleanArray:
    return pc.and_(pc.ascii_is_decimal(texts), pc.less_equal(pc.binary_length(texts), 19))


def no_id(text: str, place: str, kind: Kind) -> GeotweetsError:
    if FLOAT.fullmatch(text):
        hint = ROUNDING_HINT
    elif GROUPED_DIGITS.fullmatch(text):
        hint = "Write ids without marks between thousands, one a line."
    elif re.fullmatch(r"-?[0-9]+", text):
        hint = "An id is positive, and below 2^63. Two ids may have run together."
    elif re.search(f"[{BETWEEN_IDS}]", text):
        return GeotweetsError(f"{place}: {excerpt(text)} has several values.", kind.layout)
    else:
        hint = kind.hint
    return GeotweetsError(f"{place}: {excerpt(text)} is no {kind.name} id.", hint)


def column_of(names: list[str], kind: Kind) -> int | None:
    present = [plain_name(name) for name in names]
    for wanted in kind.columns:
        if present.count(plain_name(wanted)) > 1:
            raise GeotweetsError(f"it has more than one column {wanted}.", "Rename the others.")
        if plain_name(wanted) in present:
            return present.index(plain_name(wanted))
    return None


def plain_name(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


def counted_from(first: int, count: int) -> NDArray[np.uint32]:
    return np.arange(first, first + count, dtype=np.uint32)
