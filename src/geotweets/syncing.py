"""Makes a file or folder last through a power cut."""

import os
import sys


def sync(path: str) -> None:
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    try:
        sync_descriptor(descriptor)
    finally:
        os.close(descriptor)


def sync_descriptor(descriptor: int) -> None:
    if sys.platform == "darwin":  # Its fsync leaves the data in the drive's cache.
        import fcntl

        try:
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
        except OSError:  # Network mounts refuse it. A real fault fails fsync too.
            pass
    os.fsync(descriptor)
