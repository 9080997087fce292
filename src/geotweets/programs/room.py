"""Measures the room on disks. It runs for each batch of hours, so it must start quickly."""

import os


def disks(*paths: str) -> list[dict[str, object]]:
    """A folder that is not there is left out: whatever writes to it will say so."""
    found: list[dict[str, object]] = []
    for path in filter(os.path.isdir, paths):
        usage = os.statvfs(path)
        if usage.f_blocks:  # Some network file systems tell no size.
            found.append(
                {
                    "path": path,
                    "folder": os.path.realpath(path),
                    "device": os.stat(path).st_dev,
                    "free": usage.f_bavail * usage.f_frsize,
                }
            )
    return found
