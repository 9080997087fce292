"""Peak memory of a call's jobs, read from Linux's /proc while they run.

A job is one backend, the caller's or a worker's, with the programs that it starts.
"""

import os
import re
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from .database import Database
from .results import require

BACKENDS = """
SELECT pid FROM pg_stat_activity
WHERE datname = current_database() AND backend_type = 'client backend' AND pid <> pg_backend_pid()
"""
POLL_SECONDS = 0.02


@dataclass
class Peaks:
    feeder_mb: float = 0
    backend_mb: float = 0

    @property
    def job_mb(self) -> float:
        """An upper bound, since the two need not peak at once."""
        return self.feeder_mb + self.backend_mb


def watch(database: Database, statement: str) -> tuple[float, Peaks]:
    """The statement's seconds, and the peaks of its largest job."""
    jobs: dict[int, Peaks] = defaultdict(Peaks)
    with database.cursor() as cursor, ThreadPoolExecutor(1) as pool:
        call = pool.submit(database.seconds_for, statement)
        while not call.done():
            cursor.execute(BACKENDS)
            programs = _programs_megabytes()
            for (backend,) in cursor:
                job = jobs[backend]
                # The backend's own VmHWM would count each shared buffer that it has touched.
                job.backend_mb = max(job.backend_mb, _megabytes(backend, "RssAnon"))
                job.feeder_mb = max(job.feeder_mb, programs[backend])
            time.sleep(POLL_SECONDS)
        seconds = call.result()
    require(any(job.feeder_mb for job in jobs.values()), "No backend was seen to start a feeder.")
    return seconds, max(jobs.values(), key=lambda job: job.job_mb)


def _programs_megabytes() -> dict[int, float]:
    """By process group, which a backend leads and its programs inherit."""
    totals: dict[int, float] = defaultdict(float)
    for pid in [int(name) for name in os.listdir("/proc") if name.isdigit()]:  # noqa: PTH208
        with suppress(ProcessLookupError, FileNotFoundError):
            group = os.getpgid(pid)
            # Until it starts its program, a child shows the backend's name and memory.
            if group not in (0, pid) and b"geotweets" in Path(f"/proc/{pid}/cmdline").read_bytes():
                totals[group] += _megabytes(pid, "VmHWM")
    return totals


def _megabytes(pid: int, field: str) -> float:
    """Zero for a process that has ended."""
    try:
        status = Path(f"/proc/{pid}/status").read_text()
    except (ProcessLookupError, FileNotFoundError):
        return 0
    return sum(int(kib) for kib in re.findall(rf"{field}:\s*(\d+) kB", status)) * 1024 / 1e6
