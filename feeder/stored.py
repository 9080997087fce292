"""A file as it is stored: its compression and its checksum."""

import io
import os
import re
import sys
from collections.abc import Iterator
from importlib import import_module
from typing import Any

from xxhash import xxh3_128

from .faults import DamagedFileError

# By suffix: the format, and a module with the interface of `gzip`.
COMPRESSIONS = {
    ".gz": ("gzip", "zlib_ng.gzip_ng"),
    ".zst": ("zstd", "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"),
    ".bz2": ("bzip2", "bz2"),
    ".xz": ("xz", "lzma"),
}
_DECOMPRESSORS = {"zstd": "ZstdDecompressor", "bzip2": "BZ2Decompressor", "xz": "LZMADecompressor"}
_READ_BYTES = 8 << 10
_SIGNATURES = {
    b"\x1f\x8b": "gzip",
    b"\x28\xb5\x2f\xfd": "zstd",
    b"BZh": "bzip2",
    b"\xfd7zXZ": "xz",
    b"PK\x03\x04": "zip",
}


class StoredFile(io.RawIOBase):
    """Takes the checksum of the bytes that pass through it."""

    def __init__(self, file: io.FileIO) -> None:
        self._file = file
        self._hash = xxh3_128()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = self._file.readinto(buffer) or 0
        self._hash.update(memoryview(buffer)[:count])
        return count

    def checksum(self) -> str | None:
        """None until the last byte is read."""
        is_read = self._file.tell() == os.fstat(self._file.fileno()).st_size
        return self._hash.hexdigest() if is_read else None


def inflated(file: io.BufferedReader, suffix: str, size: int, salvage: bool) -> Iterator[bytes]:
    """Pieces of up to `size` bytes. To `salvage` is slower, but yields all before damage."""
    name, module = COMPRESSIONS.get(suffix.lower(), (None, ""))
    start = file.peek()
    try:
        if name == "gzip":  # zlib-ng drops what it had inflated in the read that fails.
            file = import_module("gzip" if salvage else module).open(file)
        elif name:
            yield from _streams(file, name, import_module(module), size)
        while piece := file.read1(size):
            yield piece
    except Exception as error:  # Each module has errors of its own.
        if isinstance(error, MemoryError | DamagedFileError) or getattr(error, "errno", None):
            raise
        if (found := compression_of(start)) != name:
            reason = f"its name says {name}, but it is {found or 'not compressed'}"
        elif isinstance(error, EOFError):
            reason = f"the {name} data is cut short"
        else:
            reason = f"the {name} data is corrupt ({error})"
        raise DamagedFileError(reason) from None


def _streams(file: io.BufferedReader, name: str, module: Any, size: int) -> Iterator[bytes]:
    """The modules' own files take a damaged later stream, or xz's padding, for the file's end."""
    data = b""
    while data := data + file.read(max(0, _READ_BYTES - len(data))):
        if name == "xz" and (padding := re.match(rb"(?:\0{4})+", data)):
            data = data[padding.end() :]
            continue
        if name == compression_of(data) == "zstd" and data[5:] and _zstd_window(data) > 128 << 20:
            raise DamagedFileError("its zstd window is over the limit of 128 MiB; leave out --long")
        stream = getattr(module, _DECOMPRESSORS[name])()
        while not stream.eof:
            if stream.needs_input and not (data := data or file.read(_READ_BYTES)):
                raise EOFError
            yield stream.decompress(data, size)
            data = stream.unused_data


def _zstd_window(frame: bytes) -> int:
    """By RFC 8878. A frame of a single segment gives its size instead."""
    if not frame[4] & 0x20:
        return (8 + frame[5] % 8) << (7 + frame[5] // 8)
    at = 5 + (0, 1, 2, 4)[frame[4] % 4]
    return int.from_bytes(frame[at : at + (1 << frame[4] // 64)], "little")


def compression_of(start: bytes) -> str | None:
    return next((name for mark, name in _SIGNATURES.items() if start.startswith(mark)), None)
