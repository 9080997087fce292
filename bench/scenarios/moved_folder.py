"""A run after `cp -r` of the data folder, against merging those hours again."""

import shutil
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from geotweets.sample import Sample

from ..database import Database
from ..results import Result, faster, require
from ..rig import FIRST_HOUR, Rig

RUN = "CALL run_range()"
REPROCESS = "CALL reprocess('2020-01-01', '2020-12-31')"
MERGES = "SELECT count(*) FROM history WHERE state = 'done'"


def moved_folder(rig: Rig) -> Iterator[Result]:
    samples = {
        "large hours": rig.sample(),
        "hours of 10 rows": Sample(FIRST_HOUR, rig.scaled(500), salzburg_rows=9, cga_rows=1),
    }
    for name, sample in samples.items():
        with rig.folder() as data_dir:
            shutil.copytree(rig.data_dir(sample), data_dir, dirs_exist_ok=True)
            with rig.installed(data_dir) as database:
                database.execute(RUN)
                runs: dict[str, Callable[[], float]] = {
                    "hashing": partial(_run_after_copying, database, data_dir),
                    "merging": partial(database.seconds_for, REPROCESS),
                }
                seconds = dict(zip(runs, rig.medians(runs), strict=True))
        yield faster(f"{sample.hours} {name} with new mtimes", seconds, 10)


def _run_after_copying(database: Database, data_dir: Path) -> float:
    for path in data_dir.rglob("*"):
        path.touch()
    merges = database.value(MERGES)
    seconds = database.seconds_for(RUN)
    require(database.value(MERGES) == merges, "An unchanged hour was merged.")
    return seconds
