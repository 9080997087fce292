"""Reads one value in any spelling that is not ambiguous. A ValueError says what is wrong."""

import math
import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from functools import lru_cache

_NUMBER = re.compile(r"[+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][+-]?\d{1,3})?", re.ASCII)
# fromisoformat would take any character for the T, and the 30 of 10.30 for a part of a second.
_ISO_SHAPE = re.compile(
    r"[\dW-]{8,10}(?:[T ]\d\d(?::?\d\d(?::?\d\d(?:[.,]\d+)?)?)? ?(?:Z|[+-][\d:]+)?)?"
)
# Twitter's own, and those that cannot mix up the day and the month.
_OTHER_TIMES = (
    "%a %b %d %H:%M:%S %z %Y",
    "%Y/%m/%d %H:%M:%S",
    "%d %b %Y %H:%M:%S",
    "%d-%b-%Y %H:%M:%S",
)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_EXACT_IN_A_DOUBLE = 2**53
_BOOLEANS = {
    **dict.fromkeys(("true", "t", "yes", "y", "1", "1.0"), True),
    **dict.fromkeys(("false", "f", "no", "n", "0", "0.0"), False),
}


class Rounded(int):
    """An integer that the producer passed through a double, which lost its last digits."""


class RoundedText(str):
    """The same, for a column of text."""


def real(text: str) -> float:
    number = float(_with_point(text))
    if not math.isfinite(number):
        raise ValueError("is out of range")
    return number


def metres(text: str) -> float:
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text.strip()):
        raise ValueError("has a comma that may mark thousands or decimals")
    return real(text)


def identifier(text: str) -> int:
    text = _with_point(text)
    double = float(text)
    may_be_rounded = _EXACT_IN_A_DOUBLE <= abs(double) < 2**63 and not text.lstrip("+-").isdigit()
    # Where all digits are written out and no double has them, none was involved.
    if may_be_rounded and ("e" in text or Decimal(text) == double):
        return Rounded(double)
    if re.fullmatch(r"[+-]?[1-9]\d{0,2}\.000", text):
        raise ValueError("has a mark that may stand for thousands or decimals")
    number, denominator = Decimal(text).as_integer_ratio()
    if denominator != 1:
        raise ValueError("is not a whole number")
    if abs(number) >= 2**63:
        raise ValueError("is out of range")
    digits_written = len(re.sub(r"e.*|\D", "", text))  # A spreadsheet writes 2.46801E+10.
    return Rounded(number) if digits_written < len(str(abs(number))) else number


def key(text: str) -> int:
    number = identifier(text)
    if isinstance(number, Rounded):
        raise ValueError("was rounded by the producer")
    return number


def identifier_as_text(text: str) -> str:
    """Undo a float's spelling. The column can hold anything else as it is."""
    try:
        number = identifier(text)
    except ValueError:
        return text
    return RoundedText(number) if isinstance(number, Rounded) else str(number)


@lru_cache(1 << 13)  # An hour has 3,600 times, and each block has most of them.
def epoch_milliseconds(text: str) -> int:
    text = text.strip().upper().removesuffix(" UTC")
    try:
        if _NUMBER.fullmatch(text):
            number = Decimal(_with_point(text))
            for milliseconds in (number, number * 1000):
                if 10**12 <= milliseconds < 10**13:
                    return int(milliseconds)
        time = datetime.fromisoformat(text) if _ISO_SHAPE.fullmatch(text) else _other_time(text)
    except ValueError:
        raise ValueError("is not ISO 8601, Twitter's format or an epoch time") from None
    return (time.replace(tzinfo=time.tzinfo or UTC) - _EPOCH) // timedelta(milliseconds=1)


def boolean(text: str) -> bool:
    if (flag := _BOOLEANS.get(text.strip().lower())) is None:
        raise ValueError("is not true or false")
    return flag


def codes(text: str) -> list[int]:
    listed = r"\s*(?:\d{1,4}\s*(?:,\s*\d{1,4}\s*)*)?"
    if not re.fullmatch(rf"\{{{listed}\}}|\[{listed}\]|{listed}", text.strip(), re.ASCII):
        raise ValueError("is not a list of codes like {1,3}")
    return [int(code) for code in re.findall(r"\d+", text)]


def _other_time(text: str) -> datetime:
    for layout in _OTHER_TIMES:
        with suppress(ValueError):
            return datetime.strptime(text, layout)
    raise ValueError


def _with_point(text: str) -> str:
    text = text.strip().replace("\N{MINUS SIGN}", "-")
    if len(text) > 400 or not _NUMBER.fullmatch(text):
        raise ValueError("is not a number")
    return text.replace(",", ".").lower()
