"""Changes a file's bytes as a failing disk would: the size and the mtime stay."""

import os


def overwrite(path, data):
    """Returns the earlier bytes."""
    earlier, mtime = path.read_bytes(), path.stat().st_mtime_ns
    assert len(data) == len(earlier) and data != earlier
    path.write_bytes(data)
    os.utime(path, ns=(mtime, mtime))
    return earlier


def rot(path, old=b"hello", new=b"hallo"):
    return overwrite(path, path.read_bytes().replace(old, new))


def rot_gzip(path):
    """The first block gets a type that does not exist, so reading stops at once."""
    data = path.read_bytes()
    return overwrite(path, data[:10] + b"\xff" + data[11:])
