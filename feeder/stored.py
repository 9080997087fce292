"""A file as it is stored: its compression and its checksum."""

import io
import os
import re
import sys
from collections.abc import Iterator
from functools import partial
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
        self.start = os.pread(file.fileno(), 8, 0)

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

    def inflated(self, size: int, salvage: bool) -> Iterator[bytes]:
        """Pieces of up to `size` bytes. To `salvage` is slower, but yields all before damage."""
        suffix = os.path.splitext(str(self._file.name))[1].lower()
        name, module = COMPRESSIONS.get(suffix, (None, ""))
        if salvage and name == "gzip":
            module = "gzip"  # zlib-ng drops what it had inflated in the read that fails.
        file = open_compressed(module, self) if name else io.BufferedReader(self)
        try:
            while piece := file.read1(size):
                yield piece
        except Exception as error:  # Each module has errors of its own.
            if isinstance(error, MemoryError | DamagedFileError) or getattr(error, "errno", None):
                raise
            if self.start and (found := compression_of(self.start)) != name:
                reason = f"its name says {name}, but it is {found or 'not compressed'}"
            elif isinstance(error, EOFError):
                reason = f"the {name} data is cut short"
            else:
                reason = f"the {name} data is corrupt ({error})"
            raise DamagedFileError(reason) from None


def open_compressed(module: str, file: io.IOBase) -> Any:
    opened = import_module(module).open(file)
    if "gzip" not in module:
        raw = opened._buffer.raw
        raw._trailing_error = ()  # Else a damaged later stream is taken for the file's end.
        raw._decomp_factory = partial(_Stream, raw._decomp_factory, module == "lzma")
        raw._decompressor = raw._decomp_factory(**raw._decomp_args)
    return opened


class _Stream:
    """A module's decompressor, which neither skips xz's padding nor names zstd's limit itself."""

    def __init__(self, factory: Any, may_be_padding: bool, **options: Any) -> None:
        self._inner, self._may_be_padding, self._is_new = factory(**options), may_be_padding, True

    def __getattr__(self, name: str) -> Any:
        return getattr(self._inner, name)

    def decompress(self, data: bytes, size: int) -> Any:
        start, self._is_new = data if self._is_new else b"", False
        if self._may_be_padding and (padding := re.match(rb"(?:\0{4})+", start)):
            self.eof, self.unused_data = True, data[padding.end() :]
            return b""
        if compression_of(start) == "zstd" and len(start) > 5 and _zstd_window(start) > 128 << 20:
            raise DamagedFileError("its zstd window is over the limit of 128 MiB; leave out --long")
        return self._inner.decompress(data, size)


def _zstd_window(frame: bytes) -> int:
    """By RFC 8878. A frame of a single segment gives its size instead."""
    if not frame[4] & 0x20:
        return (8 + frame[5] % 8) << (7 + frame[5] // 8)
    at = 5 + (0, 1, 2, 4)[frame[4] % 4]
    return int.from_bytes(frame[at : at + (1 << frame[4] // 64)], "little")


def compression_of(start: bytes) -> str | None:
    return next((name for mark, name in _SIGNATURES.items() if start.startswith(mark)), None)
