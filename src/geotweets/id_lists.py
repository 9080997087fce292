"""Reads lists of ids as people save them: bare, or as a column of a CSV."""

import csv
import io
import re
import sys
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator

from .errors import GeotweetsError

_TWEET = re.compile(r"([0-9]{1,19})|https?://\S+/status/([0-9]{1,19})(?:[/?]\S*)?")
_TWEET_COLUMNS = ["messageid", "tweetid", "tweetids", "statusid", "idstr", "id", "ids"]
_USER = re.compile(r"([0-9]{1,19})(?:\.0)?")
_FLOAT = re.compile(r"\d+\.\d+|[\d.,]+[eE]\+?\d+")
_ROUNDED = "Floats and spreadsheets round ids. Take them from the original, as text or integers."
_LAYOUT = "Give one id a line, or a CSV with a column message_id, tweet_id or id."


def tweet_ids(data: bytes) -> set[int]:
    ids = {tweet_id(word, f"line {line}") for line, word in _words(data, _TWEET_COLUMNS)}
    _refuse_shortened(ids)
    return ids


def tweet_id(word: str, where: str) -> int:
    """From its digits, or a link to the tweet."""
    if number := _number(word, _TWEET):
        return number
    hint = _ROUNDED if _FLOAT.fullmatch(word) else _LAYOUT
    raise GeotweetsError(f"{where}: {word[:80]!r} is no tweet id.", hint)


def user_ids(data: bytes) -> set[int]:
    ids = set()
    for line, word in _words(data, ["userid", "senderid"]):
        if not (number := _number(word, _USER)):
            raise GeotweetsError(
                f"line {line}: {word[:80]!r} is no user id.",
                "Give the digits of user_id, never a name: names change hands.",
            )
        ids.add(number)
    _refuse_shortened(ids)
    return ids


def _refuse_shortened(ids: set[int]) -> None:
    """A spreadsheet keeps 15 digits, and writes zeros for the rest."""
    long = [each for each in ids if each >= 10**17]
    if len(long) >= 3 and not any(each % 1000 for each in long):
        raise GeotweetsError(f"its long ids all end in 000, such as {min(long)}.", _ROUNDED)


def _number(word: str, pattern: re.Pattern[str]) -> int | None:
    match = pattern.fullmatch(word)
    return number if match and (number := int(match[1] or match[2])) < 2**63 else None


def _words(data: bytes, names: list[str]) -> Iterator[tuple[int, str]]:
    """Those of the first column with one of these names, or else all, each with its line."""
    # PowerShell's > and Excel's "Unicode text" write UTF-16.
    encoding = "utf-16" if data.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) else "utf-8-sig"
    columns = slice(None)
    for line, row in _rows(data.decode(encoding, errors="replace")):
        if line == 1 and (column := _column(row, names)) is not None:
            columns = slice(column, column + 1)
            continue
        for word in " ".join(row[columns]).split():
            yield line, word


def _rows(text: str) -> Iterator[tuple[int, list[str]]]:
    """Each with its last line."""
    lines = io.StringIO(text, newline="").readlines()
    delimiter = max(",;\t", key="".join(lines[:1]).count)
    csv.field_size_limit(sys.maxsize)  # all ids may be on one line, with spaces between
    rows = csv.reader(lines, delimiter=delimiter)
    start = 0
    for row in rows:
        if rows.line_num > start + 1:  # A stray quote would make text of the ids that follow it.
            try:
                next(csv.reader(lines[start : rows.line_num], delimiter=delimiter, strict=True))
            except csv.Error:
                raise GeotweetsError(f"line {start + 1}: a quote is not closed.", _LAYOUT) from None
        start = rows.line_num
        yield rows.line_num, row


def _column(header: list[str], names: list[str]) -> int | None:
    if header in (["x"], ["", "x"]):  # as R writes a vector
        return len(header) - 1
    present = [re.sub(r"[\s_.]", "", name).lower() for name in header]
    return next((present.index(name) for name in names if name in present), None)
