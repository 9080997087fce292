"""Runs the feeder's reader in this process, for tests that need many examples."""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa

from geotweets.feeder.reader import FileReader

from .deliveries import contents


@dataclass
class Reading:
    rows: list  # By final_db's column names, without NULLs, and with times as datetime.
    lines: list  # Where each row starts.
    bad: list
    report: dict

    def column(self, name):
        return [row.get(name) for row in self.rows]

    @property
    def reasons(self):
        return [f"{record.cause}: {record.detail}" for record in self.bad]


def read(feed, records, accepted=False):
    return read_bytes(feed, contents(feed, records), accepted=accepted)


def read_bytes(feed, data, name="hour.csv", accepted=False):
    with TemporaryDirectory() as folder:
        path = Path(folder, name)
        path.write_bytes(data)
        reader = FileReader(str(path), feed, accepted=accepted, may_give_up=not accepted)
        blocks = list(reader)
        report = reader.report()
    assert report["error"] is None
    rows = [
        {name: value for name, value in row.items() if value is not None}
        for block in blocks
        for row in pa.table(block.columns).to_pylist()
    ]
    lines = [row.pop("line") for row in rows]
    return Reading(rows, lines, [record for block in blocks for record in block.bad], report)
