"""An hour of ten times the usual size: time, and the memory of feeder and backend."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from ..memory import Peaks, watch
from ..results import Result, under, within
from ..rig import RUN_DAY, Rig


def large_hour(rig: Rig) -> Iterator[Result]:
    samples = rig.sample(hours=1, rows=2_500_000), rig.sample(hours=1)
    large, usual = names = [f"{sample.salzburg_rows:,} rows" for sample in samples]
    peaks: dict[str, Peaks] = {}

    def load(name: str, data_dir: Path) -> float:
        with rig.installed(data_dir) as database:
            seconds, seen = watch(database, RUN_DAY)
        peaks[name] = max(seen, peaks.get(name, seen), key=lambda job: job.job_mb)
        return seconds

    runs = zip(names, map(rig.data_dir, samples), strict=True)
    seconds = rig.medians({name: partial(load, name, data_dir) for name, data_dir in runs})
    yield within(f"An hour of {large}", dict(zip(names, seconds, strict=True)), 11)
    yield under("Its feeder's peak memory", peaks[large].feeder_mb, 300, "MB")
    yield within(
        "Its backend's peak private memory",
        {large: peaks[large].backend_mb, usual: peaks[usual].backend_mb},
        2,
        "MB",
    )
    yield under("Its job's peak memory, both together", peaks[large].job_mb, 500, "MB")
