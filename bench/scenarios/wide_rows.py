"""A small gzip that unpacks to a gigabyte of legal rows must not swell the job that loads it."""

import csv
from collections.abc import Iterator
from pathlib import Path

from isal import igzip

from geotweets.sample import Sample, write_sample

from ..memory import watch
from ..results import Result, require, under
from ..rig import FIRST_HOUR, RUN_DAY, Rig

# The other fields fit in what is left of the 1 MiB that a record may have.
TEXT = "x" * ((1 << 20) - 2000)


def wide_rows(rig: Rig) -> Iterator[Result]:
    rows = rig.scaled(1000)
    with rig.folder() as data_dir:
        data_dir.chmod(0o755)
        salzburg, _ = write_sample(data_dir, Sample(FIRST_HOUR, 1, rows, 0, bare_cr_share=0))
        _widen(salzburg)
        with rig.installed(data_dir) as database:
            seconds, peaks = watch(database, RUN_DAY)
            loaded = database.value("SELECT sum(kept + duplicate) FROM hour_status")
            shortest = database.value("SELECT min(octet_length(tweet_text)) FROM final_db")
    require((loaded, shortest) == (rows, len(TEXT)), f"{loaded} of {rows} rows were loaded.")
    yield under(
        f"A job's peak memory for {rows:,} rows of nearly 1 MiB, loaded in {seconds:.1f} s "
        f"(backend {peaks.backend_mb:.0f} MB, feeder {peaks.feeder_mb:.0f} MB)",
        peaks.job_mb,
        500,
        "MB",
    )


def _widen(path: Path) -> None:
    with igzip.open(path, "rt", encoding="utf-8", newline="") as file:
        header, *records = csv.reader(file, delimiter="\t")
    with igzip.open(path, "wt", encoding="utf-8", newline="") as file:
        file.write("\t".join(header) + "\n")
        for message_id, time, _, *rest in records:
            file.write(f"{message_id}\t{time}\t{TEXT}\t")
            csv.writer(file, delimiter="\t", lineterminator="\n").writerow(rest)
