"""Hashes feed files without reading their rows, to tell a copied file from a changed one."""

import io
import json
import os
from contextlib import suppress

from ..feeder.folder import version
from ..feeder.stored import StoredFile


def checksums(data_dir: str, paths: str) -> list[dict[str, object]]:
    return [_fingerprint(data_dir, path) for path in json.loads(paths)]


def _fingerprint(data_dir: str, path: str) -> dict[str, object]:
    """Without a checksum if the file changes or cannot be read. Loading it will tell why."""
    full_path = os.path.join(data_dir, path)
    size, mtime_ns = version(full_path)
    checksum = None
    if os.path.isfile(full_path):
        with suppress(OSError), io.FileIO(full_path) as file:
            stored, buffer = StoredFile(file), bytearray(1 << 18)
            while stored.readinto(buffer):
                pass
            checksum = stored.checksum() if version(full_path) == (size, mtime_ns) else None
    return {"path": path, "size": size, "mtime_ns": mtime_ns, "checksum": checksum}
