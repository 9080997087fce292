"""Reads a list of tweet ids, such as `extract --ids-only` writes."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ..errors import GeotweetsError

Ids = NDArray[np.int64]

_LARGEST = 2**63 - 1
_HEADER = re.compile(r"[A-Za-z_ ]+")
_ROUNDED = "Floats and spreadsheets round ids. Take them from the original, as text or integers."


def read_ids(path: Path) -> Ids:
    """Sorted and without repeats. The file is Parquet, or one id a line, compressed or not."""
    try:
        if path.suffix.lower() == ".parquet" or path.is_dir():
            import pyarrow.parquet as pq

            return as_ids(pq.read_table(path, columns=["message_id"])["message_id"].to_numpy())
        with pa.input_stream(path) as file:
            text = file.read().decode("utf-8-sig")
        return as_ids(np.fromiter(_listed(text), np.int64))
    except GeotweetsError as error:
        raise GeotweetsError(f"Cannot use {path}: {error}", error.hint) from None
    except UnicodeDecodeError:
        raise GeotweetsError(
            f"{path} is not UTF-8 text.", "Save it as plain text, with one id a line."
        ) from None
    except (OSError, pa.ArrowException) as error:
        raise GeotweetsError(f"Cannot read {path}: {str(error).splitlines()[0]}") from None


def as_ids(given: Iterable[int | str]) -> Ids:
    """Sorted and without repeats."""
    if not (isinstance(given, np.ndarray) and given.dtype == np.int64):
        given = np.fromiter((_id(str(each), "The list") for each in given), np.int64)
    return np.unique(given)


def _listed(text: str) -> Iterator[int]:
    for number, line in enumerate(text.splitlines(), start=1):
        item = line.strip().strip('"')
        if item and not (number == 1 and _HEADER.fullmatch(item)):
            yield _id(item, f"line {number:,}")


def _id(text: str, where: str) -> int:
    if text.isdecimal() and len(text) < 20 and int(text) <= _LARGEST:
        return int(text)
    is_float = re.fullmatch(r"\d+\.\d+|[\d.,]+[eE]\+?\d+", text)
    raise GeotweetsError(
        f"{where} has {text[:40]!r}, which is no tweet id.",
        _ROUNDED if is_float else "Give one id a line, and nothing else.",
    )
