"""Opens files in the export folder, where a consumer may put anything under any of our names."""

import errno
import io
import os
import stat


def create(path: str, mode: int = 0o644) -> io.BufferedWriter:
    """A new file, by default for all to read. What had the name loses it, and is not touched."""
    if os.path.lexists(path):
        os.remove(path)
    file = open(path, "xb")  # noqa: SIM115  It fails on a link that has come meanwhile.
    os.fchmod(file.fileno(), mode)
    return file


def open_regular(path: str, follow_link: bool = False) -> io.BufferedReader:
    """For reading. It refuses a named pipe, which would make us wait for ever, and its like."""
    extra = os.O_NONBLOCK | os.O_NOCTTY | (0 if follow_link else os.O_NOFOLLOW)
    file = open(path, "rb", opener=lambda name, flags: os.open(name, flags | extra))  # noqa: SIM115
    if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
        file.close()
        raise OSError(errno.EINVAL, "Not a regular file", path)
    return file
