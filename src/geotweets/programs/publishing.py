"""Puts an export in place for good. It runs once an hour, so it must start quickly."""

import errno
import fcntl
import os
import sys


def publish(draft: str, export: str, superseded: str, *versions: str) -> None:
    """Sync the draft and rename it, unless a file has changed: then print that one's path.

    `versions` has a path, a size and an mtime for each file. Without a draft this only checks them.
    """
    for target in (export, superseded):
        if os.path.isdir(target):
            raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), target)
    if draft:
        os.chmod(draft, 0o644)
        sync(draft)
    for start in range(0, len(versions), 3):
        path, size, mtime_ns = versions[start : start + 3]
        if _has_changed(path, int(size), int(mtime_ns)):
            print(path)
            return
    if draft:
        os.replace(draft, export)
        if os.path.lexists(superseded):
            os.remove(superseded)
        sync(os.path.dirname(export))


def sync(path: str) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        if sys.platform == "darwin":  # Its fsync leaves the data in the drive's cache.
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
        else:
            os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _has_changed(path: str, size: int, mtime_ns: int) -> bool:
    try:
        status = os.stat(path)
    except OSError:
        return False  # Moving a file away after it was read changes nothing.
    return (status.st_size, status.st_mtime_ns) != (size, mtime_ns)
