"""Keeps the mark by which an export folder knows its archive, and finds drafts left in it.

The mark's first line identifies the archive, and its second names it for people. Publishing
imports this module once an hour, so it must load quickly.
"""

import os

_MARK = ".geotweets-owner"


def survey(folder: str, archive: str) -> dict[str, object]:
    from ..feeder.folder import hour_of

    # An hour that needs the folder will say what is wrong with it.
    names = os.listdir(folder) if os.path.isdir(folder) and os.access(folder, os.R_OK) else []
    owner, _, name = read_mark(folder).partition("\n")
    drafts = [hour_of(f"{n[1:-6]}.csv", "sbg") for n in names if n[0] == "." and n[-6:] == ".draft"]
    return {
        "we": identity(archive),
        "owner": owner or None,
        "owner_name": name.strip(),
        "drafts": [hour.isoformat() for hour in drafts if hour],
    }


def mark(folder: str, owner: str, name: str) -> None:
    from .publishing import sync

    path = os.path.join(folder, _MARK)
    unfinished = f"{path}.{os.getpid()}"
    try:
        with open(unfinished, "w", encoding="utf-8") as file:
            file.write(f"{owner}\n{name}, whose data directory is {os.getcwd()}\n")
        os.chmod(unfinished, 0o644)
        sync(unfinished)
        os.replace(unfinished, path)
    finally:
        if os.path.lexists(unfinished):
            os.remove(unfinished)
    sync(folder)


def identity(archive: str) -> str:
    """Add what tells a physical copy from its original. COPY starts us in the data directory."""
    return f"{archive} {os.stat('PG_VERSION').st_ino} {os.getcwd()}"


def read_mark(folder: str) -> str:
    try:
        with open(os.path.join(folder, _MARK), encoding="utf-8", errors="replace") as file:
            return file.read()
    except (FileNotFoundError, NotADirectoryError):
        return ""
