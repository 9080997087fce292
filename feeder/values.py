"""Gives a column of text its type.

Arrow converts the producers' usual spellings in bulk. Whatever it leaves goes to `spellings`,
once for each distinct text.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from . import spellings
from .buffers import bytes_of

_NULLS = {"", "na", "\\n", "null", "nan", "none"}  # Text never gets as far as these.


class Kind(NamedTuple):
    type: pa.DataType
    read_one: Callable[[str], object]
    read_usual: Callable[[pa.StringArray], pa.Array] | None = None  # Null where it is unsure.


class Converted(NamedTuple):
    values: pa.Array
    faults: dict[int, str]  # By row.
    rounded: NDArray[np.bool_] | bool = False


def convert(texts: pa.StringArray, kind: Kind) -> Converted:
    if kind is not ID or ord("e") not in bytes_of(texts):
        return _convert(texts, kind)
    # pandas writes ids as doubles where a column has gaps.
    doubles = only(texts, pc.match_substring_regex(texts, r"^[1-8]\.\d+e\+1[6-8]$"))
    values = doubles.cast(pa.float64()).cast(pa.int64())
    is_rounded = doubles.is_valid().to_numpy(zero_copy_only=False)
    if doubles.null_count == texts.null_count:
        return Converted(values, {}, is_rounded)
    rest = _convert(only(texts, doubles.is_null()), kind)
    return Converted(pc.coalesce(values, rest.values), rest.faults, is_rounded | rest.rounded)


def _convert(texts: pa.StringArray, kind: Kind) -> Converted:
    usual = None
    if kind.read_usual:
        usual = kind.read_usual(texts)
        if usual.null_count == texts.null_count:
            return Converted(usual, {})
        texts = only(texts, usual.is_null())

    distinct = texts.dictionary_encode()
    readings: list[object] = []
    faults: dict[int, str] = {}
    for text in distinct.dictionary.to_pylist():
        try:
            readings.append(None if text.strip().lower() in _NULLS else kind.read_one(text))
        except ValueError as fault:
            faults[len(readings)] = str(fault)
            readings.append(None)

    values = pa.DictionaryArray.from_arrays(distinct.indices, pa.array(readings, kind.type))
    if kind is not CODES:  # The stream encodes each distinct list only once.
        values = values.dictionary_decode()
    codes = distinct.indices.fill_null(len(readings)).to_numpy()
    rounded = [isinstance(one, spellings.Rounded | spellings.RoundedText) for one in readings]
    bad_rows = np.flatnonzero(np.isin(codes, list(faults))).tolist() if faults else []
    return Converted(
        values if usual is None else pc.coalesce(usual, values),
        {row: faults[codes[row]] for row in bad_rows},
        np.array([*rounded, False])[codes] if any(rounded) else False,
    )


def _digits(texts: pa.StringArray) -> pa.StringArray:
    data = bytes_of(texts)
    if ord("0") <= data.min(initial=ord("0")) and data.max(initial=0) <= ord("9"):
        return texts
    # pandas writes 12.0 in a column with gaps. Past 15 digits a double may have lost some.
    as_float = pc.and_(pc.ends_with(texts, ".0"), pc.less_equal(pc.binary_length(texts), 17))
    if as_float.true_count:
        whole = pc.binary_slice(texts.view(pa.binary()), 0, -2).view(pa.string())
        texts = pc.if_else(as_float, whole, texts)
    return only(texts, pc.ascii_is_decimal(texts))


def _integers(texts: pa.StringArray) -> pa.Array:
    return _cast(_digits(texts), pa.int64(), sure=r"^[1-8]?\d{1,18}$")


def _reals(texts: pa.StringArray) -> pa.Array:
    numbers = _cast(texts, pa.float64(), sure=r"^-?\d{1,9}(\.\d{1,30})?$")
    return only(numbers, pc.is_finite(numbers))


def _place_ids(texts: pa.StringArray) -> pa.StringArray:
    return only(texts, pc.and_(pc.ascii_is_alnum(texts), pc.greater(pc.binary_length(texts), 4)))


def _times(texts: pa.StringArray) -> pa.Array:
    try:
        return texts.cast(pa.timestamp("ms"))
    except pa.ArrowInvalid:
        return pa.nulls(len(texts), pa.timestamp("ms"))


def _cast(texts: pa.StringArray, to: pa.DataType, sure: str) -> pa.Array:
    try:
        return texts.cast(to)
    except pa.ArrowInvalid:  # One bad value fails the whole cast.
        return only(texts, pc.match_substring_regex(texts, sure)).cast(to)


def only(values: pa.Array, wanted: pa.BooleanArray) -> pa.Array:
    return pc.if_else(wanted, values, None) if wanted.false_count else values


TEXT = Kind(pa.string(), str, lambda texts: texts)
KEY = Kind(pa.int64(), spellings.key, _integers)
ID = Kind(pa.int64(), spellings.identifier, _integers)
ID_AS_TEXT = Kind(pa.string(), spellings.identifier_as_text, _digits)
PLACE_ID = Kind(pa.string(), str.strip, _place_ids)
COUNT = Kind(pa.int64(), lambda text: int(spellings.identifier(text)), _integers)
DEGREES = Kind(pa.float64(), spellings.real, _reals)
METRES = Kind(pa.float64(), spellings.metres, _reals)
TIME = Kind(pa.timestamp("ms"), spellings.epoch_milliseconds, _times)
BOOLEAN = Kind(pa.bool_(), spellings.boolean)
CODES = Kind(pa.list_(pa.int16()), spellings.codes)
