"""Reads a file in chunks of whole lines, within the limits."""

import io
import os
from collections import deque
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from .faults import DamagedFileError
from .stored import StoredFile, inflated

MAX_LINE_BYTES = 1 << 20
MAX_LINES = 50_000_000
MAX_BYTES = 8 << 30
CHUNK_BYTES = 4 << 20
CHUNK_LINES = 1 << 15  # The memory for a chunk grows with its lines, however short they are.
_LARGE = 1 / 25  # Of a limit. No real hour comes near it.


class Chunks:
    """Every chunk ends in LF."""

    def __init__(self, path: str, salvage: bool) -> None:
        self.path, self.salvage = path, salvage
        self.checksum: str | None = None
        self.lines = 0
        self.open_line = b""  # The last, if it has no row end.

    def __iter__(self) -> Iterator[bytearray]:
        may_measure = not self.salvage
        for chunk, lines, share in self._measured():
            if share > _LARGE and may_measure:  # To fail now is far quicker than to load it all.
                deque(Chunks(self.path, salvage=False)._measured(), maxlen=0)
                may_measure = False
            self.lines += lines
            if lines <= CHUNK_LINES:
                yield chunk
            else:
                cuts = np.flatnonzero(_line_ends(chunk))[CHUNK_LINES - 1 : -1 : CHUNK_LINES] + 1
                yield from (chunk[start:end] for start, end in pairwise([0, *cuts, len(chunk)]))

    def _measured(self) -> Iterator[tuple[bytearray, int, float]]:
        """Each chunk, its lines, and the share of the nearer limit that is used so far."""
        all_lines = all_bytes = 0
        for chunk in filter(None, self._whole_lines()):
            lines = int(np.count_nonzero(_line_ends(chunk)))
            all_lines += lines
            all_bytes += len(chunk)
            if all_lines > MAX_LINES:
                raise DamagedFileError(f"it has more than {MAX_LINES:,} lines")
            if all_bytes > MAX_BYTES:
                raise DamagedFileError("it has more than 8 GiB of text")
            yield chunk, lines, max(all_lines / MAX_LINES, all_bytes / MAX_BYTES)

    def _whole_lines(self) -> Iterator[bytearray]:
        data = bytearray()
        damage = None
        with io.FileIO(self.path) as file:
            stored, suffix = StoredFile(file), os.path.splitext(self.path)[1]
            try:
                for piece in inflated(io.BufferedReader(stored), suffix, CHUNK_BYTES, self.salvage):
                    data += piece
                    if len(data) >= CHUNK_BYTES:
                        lines, data = _cut(data)
                        yield lines
                        if len(data) > MAX_LINE_BYTES:
                            break
            except DamagedFileError as error:
                damage = error
            self.checksum = stored.checksum()
        lines, rest = _cut(data)
        yield lines
        if len(rest) > MAX_LINE_BYTES:
            raise DamagedFileError("a line is longer than 1 MiB; rows must end in LF or CRLF")
        if damage:
            raise DamagedFileError(str(damage), cut_line=bytes(rest))
        if rest:
            self.open_line = bytes(rest)
            yield rest + b"\n"


def _cut(data: bytearray) -> tuple[bytearray, bytearray]:
    """The whole lines before any that is too long, without a copy, and the rest."""
    end = 0
    while found := data.rfind(b"\n", end, end + MAX_LINE_BYTES + 1) + 1:
        end = found
    rest = data[end:]
    del data[end:]
    return data, rest


def _line_ends(chunk: bytearray) -> NDArray[np.bool_]:
    return np.equal(np.frombuffer(chunk, np.uint8), ord("\n"))
