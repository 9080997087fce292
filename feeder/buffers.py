"""Views between Arrow's arrays of text and plain bytes, without a copy."""

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray


def bytes_of(array: pa.Array) -> NDArray[np.uint8]:
    """All values of a text or binary array, end to end."""
    _, offsets, data = array.buffers()
    bounds = np.frombuffer(offsets, np.int32, len(array) + 1, array.offset * 4)
    return np.frombuffer(data or b"", np.uint8)[bounds[0] : bounds[-1]]


def slices_of(data: bytes | bytearray | NDArray[np.uint8], offsets: ArrayLike) -> pa.BinaryArray:
    """The bytes between each offset and the next."""
    bounds = np.asarray(offsets, np.int32)
    buffers = [None, pa.py_buffer(bounds), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.binary(), len(bounds) - 1, buffers)
