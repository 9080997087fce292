"""Makes a file or folder last through a power cut."""

import errno
import os
import stat
import sys


def sync(path: str) -> None:
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    try:
        sync_descriptor(descriptor)
    except OSError as error:
        # Some file systems cannot sync a folder. Postgres passes over the same two errors.
        is_folder = stat.S_ISDIR(os.fstat(descriptor).st_mode)
        if not (is_folder and error.errno in (errno.EINVAL, errno.EBADF)):
            raise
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
