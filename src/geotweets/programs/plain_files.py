"""Opens files in the export folder, where a consumer may put anything under any of our names."""

import errno
import io
import os
import stat
import sys

_ACL = "system.posix_acl_access"


def create(path: str, like: str | int | None = None) -> io.BufferedWriter:
    """A new file. What had the name loses it, and is not touched.

    It gets the rights of the file `like`, which it is to replace. Without one, all may read it,
    unless the folder has a default ACL, which takes the place of the umask.
    """
    if os.path.lexists(path):
        os.remove(path)
    os.umask(0o022)
    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL  # It fails on a link that has come meanwhile.
    descriptor = os.open(path, flags, 0o666 if like is None else 0o600)
    if like is not None:
        _copy_rights(like, descriptor)
    return open(descriptor, "wb")


def _copy_rights(source: str | int, descriptor: int) -> None:
    """Group, ACL and mode. Where one cannot be kept, nobody gains a right by that."""
    status = os.stat(source)
    mode = status.st_mode & 0o777 | stat.S_IRUSR
    acl = _acl(source)
    try:
        os.fchown(descriptor, -1, status.st_gid)
    except OSError:  # We are not in that group. Its members and all others get what both had.
        shared = mode >> 3 & mode & 0o7
        if acl:
            # An entry is 8 bytes: a tag, the rights and an id. Tag 4 is the owning group's.
            place = acl[4::8].index(4) * 8 + 6
            acl[place] = shared = shared & acl[place]
        # With an ACL, the group's bits of the mode are the mask for the named users and groups.
        mode = (mode & 0o770 if acl else mode & 0o700 | shared << 3) | shared
    try:
        if acl:
            os.setxattr(descriptor, _ACL, acl)
        elif _acl(descriptor):  # It came from the folder's default.
            os.removexattr(descriptor, _ACL)
    except OSError:
        mode &= 0o700
    os.fchmod(descriptor, mode)


def _acl(file: str | int) -> bytearray | None:
    try:
        return bytearray(os.getxattr(file, _ACL)) if sys.platform == "linux" else None
    except OSError as error:
        if error.errno in (errno.ENODATA, errno.ENOTSUP):
            return None
        raise


def open_regular(path: str, follow_link: bool = False) -> io.BufferedReader:
    """For reading. It refuses a named pipe, which would make us wait for ever, and its like."""
    extra = os.O_NONBLOCK | os.O_NOCTTY | (0 if follow_link else os.O_NOFOLLOW)
    file = open(path, "rb", opener=lambda name, flags: os.open(name, flags | extra))  # noqa: SIM115
    if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
        file.close()
        raise OSError(errno.EINVAL, "Not a regular file", path)
    return file
