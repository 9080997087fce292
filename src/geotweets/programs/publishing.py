"""Puts an export in place for good. It runs once an hour, so it must start quickly."""

import errno
import os

from ..syncing import sync, sync_descriptor
from .export_folder import FORMATS, identity, read_mark
from .plain_files import open_regular


def publish(archive: str, action: str, draft: str, stem: str, *versions: str) -> None:
    """Carry out `action`, unless a file has changed: then print that one's path.

    The action is the format under which to publish the draft, 'outdate' or 'check'. `stem` is the
    export's path without its format, and `versions` has a path, a size and an mtime for each file.
    It prints the size and the mtime of an export that it has published.
    """
    if action != "check":
        _refuse_obstacles(archive, stem, needs_mark=action in FORMATS)
    if action in FORMATS:
        with open_regular(draft) as file:
            sync_descriptor(file.fileno())
            status = os.fstat(file.fileno())
    for start in range(0, len(versions), 3):
        path, size, mtime_ns = versions[start : start + 3]
        if _has_changed(path, int(size), int(mtime_ns)):
            print(path)
            return
    if action == "outdate":
        _rename_to_stale(stem)
    elif action in FORMATS:
        _put_in_place(draft, stem, action)
        print(status.st_size, status.st_mtime_ns)


def set_aside(export: str) -> None:
    """Rename an export to *.extra. mv would put it into a folder that such a name links to."""
    extra = f"{export}.extra"
    _refuse_folders(extra)
    if os.path.isfile(extra) and not os.path.islink(extra) and os.stat(extra).st_nlink == 1:
        raise FileExistsError(errno.EEXIST, "it would replace this earlier one", extra)
    os.replace(export, extra)
    sync(os.path.dirname(export))


def _refuse_obstacles(archive: str, stem: str, needs_mark: bool) -> None:
    owner = read_mark(os.path.dirname(stem)).partition("\n")[0]
    if needs_mark and not owner:
        raise OSError("the folder has lost its mark, so its disk may be unmounted")
    if owner and owner != identity(archive):
        raise OSError("another archive has taken over the folder")
    for export in _exports(stem):
        _refuse_folders(export, f"{export}.stale")


def _refuse_folders(*paths: str) -> None:
    for path in paths:
        if os.path.isdir(path) and not os.path.islink(path):
            raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), path)


def _put_in_place(draft: str, stem: str, export_format: str) -> None:
    published = f"{stem}.{export_format}"
    os.replace(draft, published)
    for export in _exports(stem):
        for superseded in (export, f"{export}.stale"):
            if superseded != published and os.path.lexists(superseded):
                os.remove(superseded)
    sync(os.path.dirname(stem))


def _rename_to_stale(stem: str) -> None:
    for export in filter(os.path.lexists, _exports(stem)):
        os.replace(export, f"{export}.stale")
        sync(os.path.dirname(stem))


def _exports(stem: str) -> list[str]:
    return [f"{stem}.{export_format}" for export_format in FORMATS]


def _has_changed(path: str, size: int, mtime_ns: int) -> bool:
    try:
        status = os.stat(path)
    except OSError:
        return False  # Moving a file away after it was read changes nothing.
    return (status.st_size, status.st_mtime_ns) != (size, mtime_ns)
