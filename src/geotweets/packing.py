"""Writes gzip so that the same text always gives the same bytes."""

from collections.abc import Iterable
from typing import BinaryIO

from isal import igzip


def pack(file: BinaryIO, pieces: Iterable[bytes]) -> None:
    """The header gets no name and no time."""
    with igzip.IGzipFile("", "wb", fileobj=file, mtime=0) as packed:
        packed.writelines(pieces)
