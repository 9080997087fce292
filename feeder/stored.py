"""A file as it is stored: its compression and its checksum."""

import io
import os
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
        file: Any = import_module(module).open(self) if name else io.BufferedReader(self)
        if name in ("bzip2", "xz"):  # Else they take a damaged later stream for the file's end.
            file._buffer.raw._trailing_error = ()
        try:
            while piece := file.read1(size):
                yield piece
        except Exception as error:  # Each module has errors of its own.
            if isinstance(error, MemoryError) or getattr(error, "errno", None):
                raise
            if self.start and (found := compression_of(self.start)) != name:
                reason = f"its name says {name}, but it is {found or 'not compressed'}"
            elif isinstance(error, EOFError):
                reason = f"the {name} data is cut short"
            else:
                reason = f"the {name} data is corrupt ({error})"
            raise DamagedFileError(reason) from None


def compression_of(start: bytes) -> str | None:
    """For messages only: the name decides how a file is opened."""
    return next((name for mark, name in _SIGNATURES.items() if start.startswith(mark)), None)
