"""The tweet ids of a selection, from a file or a list."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ..errors import GeotweetsError
from ..id_lists import tweet_id, tweet_ids

Ids = NDArray[np.int64]


def read_ids(path: Path) -> Ids:
    """Sorted and without repeats. The file is Parquet, or a list or CSV, compressed or not."""
    try:
        if path.suffix.lower() == ".parquet" or path.is_dir():
            import pyarrow.parquet as pq

            column = pq.read_table(path, columns=["message_id"])["message_id"]
            return as_ids(column.drop_null().to_numpy())
        with pa.input_stream(path) as file:
            return as_ids(np.fromiter(tweet_ids(file.read()), np.int64))
    except GeotweetsError as error:
        raise GeotweetsError(f"Cannot use {path}: {error}", error.hint) from None
    except (OSError, pa.ArrowException) as error:
        raise GeotweetsError(f"Cannot read {path}: {str(error).splitlines()[0]}") from None


def as_ids(given: Iterable[int | str]) -> Ids:
    """Sorted and without repeats."""
    if not (isinstance(given, np.ndarray) and given.dtype == np.int64):
        given = np.fromiter((tweet_id(str(each).strip(), "ids") for each in given), np.int64)
    return np.unique(given)
