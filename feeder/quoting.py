"""Checks the quoting and the field count of all records of a chunk at once.

It works on bitmaps with one bit for each byte, so that one operation covers 64 bytes. A byte
is inside quotes when an odd number of quotes precede it. A torn record upsets that count for
all that follows, so the question can be asked for either parity.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Bits = NDArray[Any]  # Of uint64.
Positions = NDArray[Any]


class Quoting:
    def __init__(self, chunk: bytearray, separator: str) -> None:
        data = np.frombuffer(chunk, np.uint8)
        line_ends = _pack(data == ord("\n"))
        #: Where each line starts, and then where the chunk ends.
        self.offsets: Positions = np.concatenate(([0], _positions(line_ends) + 1))
        quotes = _pack(data == ord('"'))
        self._separators = _pack(data == ord(separator))
        edges = self._separators | line_ends | quotes
        self._cannot_open = quotes & ~_following(edges)
        if chunk.endswith(b"\r\n"):  # Else a quote before a CR just gets a closer look.
            crs = _pack(data == ord("\r"))
            edges |= crs & _preceding(line_ends | crs & _preceding(line_ends))
        self._cannot_close = quotes & ~_preceding(edges)
        self._odd = _running_parity(quotes)
        ends = self.offsets[1:] - 1
        #: Of the quotes before each offset.
        self.parity: Positions = np.append(0, self._odd.view(np.uint8)[ends >> 3] >> (ends & 7) & 1)

    def records(self, parity: int, fields: int) -> tuple[Positions, NDArray[np.bool_]]:
        """The lines that start a record under this parity, and which but the last are sound."""
        inside: Bits = ~self._odd if parity else self._odd
        misplaced = (self._cannot_open & inside) | (self._cannot_close & ~inside)
        lines = np.flatnonzero(self.parity == parity)
        starts = self.offsets[lines]
        separators = self._separators & ~inside
        sound = np.diff(_count_before(separators, starts)) == fields - 1
        if misplaced.any():
            sound &= np.diff(_count_before(misplaced, starts)) == 0
        return lines, sound


def _pack(flags: NDArray[np.bool_]) -> Bits:
    bits = np.zeros(len(flags) // 64 + 1, np.uint64)
    packed = np.packbits(flags, bitorder="little")
    bits.view(np.uint8)[: len(packed)] = packed
    return bits


def _positions(bits: Bits) -> Positions:
    octets = bits.view(np.uint8)
    marked = (octets != 0).nonzero()[0]
    within = np.unpackbits(octets[marked], bitorder="little").view(bool).nonzero()[0]
    found: Positions = (marked * 8)[within >> 3]
    found += within & 7
    return found


def _following(bits: Bits) -> Bits:
    """The bytes that follow a marked one, and the first byte."""
    moved: Bits = (bits << 1) | np.append(np.uint64(1), bits[:-1] >> 63)
    return moved


def _preceding(bits: Bits) -> Bits:
    moved: Bits = (bits >> 1) | np.append(bits[1:] << 63, np.uint64(0))
    return moved


def _running_parity(bits: Bits) -> Bits:
    odd = bits.copy()
    for shift in (1, 2, 4, 8, 16, 32):
        odd ^= odd << shift
    odd[1:] ^= -np.bitwise_xor.accumulate(odd[:-1] >> 63)
    return odd


def _count_before(bits: Bits, offsets: Positions) -> Positions:
    words = offsets >> 6
    through_word = np.cumsum(np.bitwise_count(bits), dtype=np.intp)[words]
    from_offset = np.bitwise_count(bits[words] >> (offsets & 63).astype(np.uint64))
    counts: Positions = through_word - from_offset
    return counts
