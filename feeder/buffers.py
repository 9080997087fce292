"""Views between Arrow's arrays of text and plain bytes, without a copy."""

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray


def bounds_of(array: pa.Array) -> NDArray[np.int32]:
    """Where each value of a text or binary array starts, and then where the last one ends."""
    return np.frombuffer(array.buffers()[1], np.int32, len(array) + 1, array.offset * 4)


def bytes_of(array: pa.Array) -> NDArray[np.uint8]:
    """All its values, end to end."""
    bounds = bounds_of(array)
    return np.frombuffer(array.buffers()[2] or b"", np.uint8)[bounds[0] : bounds[-1]]


def slices_of(data: bytes | bytearray | NDArray[np.uint8], offsets: ArrayLike) -> pa.BinaryArray:
    """The bytes between each offset and the next."""
    bounds = np.asarray(offsets, np.int32)
    buffers = [None, pa.py_buffer(bounds), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.binary(), len(bounds) - 1, buffers)
