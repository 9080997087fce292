"""Finds what may be a copy of an export. It is not ours, so a receipt only names it."""

import os
import re
from contextlib import suppress
from pathlib import Path

from ..feeder.folder import printable
from .export_folder import describe
from .export_rows import opened

# As in 2020_09_11_00.csv.xz, 2020-9-11T00.parquet and 2020/09/11/00.csv.
_HOUR = re.compile(r"(?<!\d)(?=(\d{4})\D(\d\d?)\D(\d\d?)\D(\d\d?)(?!\d))", re.ASCII)


def foreign_files(data_dir: str, output_dir: str, *stems: str) -> list[dict[str, str | None]]:
    """Those whose path holds one of these hours, or else any, and the folders not searched."""
    wanted, data_dir = set(stems), os.path.realpath(data_dir)
    found: list[tuple[str | None, str]] = []
    linked: set[Path] = set()

    def unsearched(folder: str) -> None:
        if os.path.basename(folder) != "lost+found" and os.path.realpath(folder) != data_dir:
            found.append((None, f"{folder}/"))

    for folder, folders, names in os.walk(output_dir, onerror=lambda e: unsearched(e.filename)):
        folders[:] = [each for each in folders if os.path.realpath(f"{folder}/{each}") != data_dir]
        for link in filter(os.path.islink, (f"{folder}/{each}" for each in folders)):
            unsearched(link)  # A consumer may have planted it, and it could lead anywhere.
        for name in names:
            path = f"{folder}/{name}"
            hours = _HOUR.findall(path, len(output_dir))
            held = {"_".join(part.zfill(2) for part in hour) for hour in hours}
            held &= wanted or held
            if held and folder == output_dir and describe(folder, name):
                if not os.path.islink(path):
                    continue
                with suppress(OSError), opened(Path(path), data_dir) as export:
                    if export:
                        linked.add(export.path)
                        continue
            found += [(stem, path) for stem in held]
    return [
        {"stem": stem, "path": printable(path)}
        for stem, path in found
        if not linked or os.path.islink(path) or Path(os.path.realpath(path)) not in linked
    ]
