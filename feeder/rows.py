"""Turns a block of records into typed rows, and rejects those that cannot be a tweet."""

from collections import Counter
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from .faults import BadRecord, excerpt
from .feeds import COLUMNS, REQUIRED
from .fields import Fields
from .header import Header
from .records import Block
from .values import convert

Flags = NDArray[np.bool_]
Check = tuple[str, str, Flags]  # A column, a fault, and the rows that have it.

# What rounds ids: the digits that it keeps, and how many such keys make a file bad.
ROUNDINGS = {"a spreadsheet": (15, 10), "JavaScript": (17, 20)}
_MAX_DEGREES = {"latitude": 90, "longitude": 180}
ID_EPOCH_MS = 1288834974657
_SERIAL_IDS_BELOW = 2**35
_SERIAL_IDS_BEFORE_MS = 1289001600000  # 6 November 2010.
_MINUTE_MS = 60_000
_TWO_DAYS_MS = 48 * 60 * _MINUTE_MS


class Rows(NamedTuple):
    columns: dict[str, pa.Array]  # `line`, and the columns of final_db that the file has.
    bad: list[BadRecord]
    block: Block
    rounded_user_lines: list[int]  # Where the user's id was written as a float.


def typed_rows(fields: Fields, header: Header, tally: Counter[str], rounded_by: str | None) -> Rows:
    """Adds to `tally`, which shows in the end what the keys were `rounded_by`, if anything."""
    block, texts, repaired = fields
    if not texts:
        return Rows({}, block.torn, block, [])
    columns = {"line": pa.array(block.lines.astype(np.int32))}
    rounded: dict[str, Flags | bool] = {"user_id": False}
    faults: dict[int, tuple[str, str]] = {}

    for name, kind, *_ in COLUMNS:
        if name in texts:
            columns[name], unreadable, rounded[name] = convert(texts[name], kind)
            faults = {row: (name, fault) for row, fault in unreadable.items()} | faults

    ids, times = (columns[name].view(pa.int64()).fill_null(0).to_numpy() for name in REQUIRED)
    checked_times, time_checks = _check_times(ids, times)
    checks = [(n, "is empty", np.asarray(columns[n].is_null())) for n in REQUIRED]
    checks.append(("message_id", "is not positive", ids <= 0))
    if rounded_by:
        is_cut = has_only_zeros_after(ROUNDINGS[rounded_by][0], ids)
        checks.append(("message_id", f"was rounded by {rounded_by}", is_cut))
    checks += time_checks
    for name, limit in _MAX_DEGREES.items():
        if name in columns:
            degrees = np.abs(columns[name].to_numpy(zero_copy_only=False))
            tally[f"{name}_beyond_90"] += int(np.count_nonzero(degrees > 90))
            checks.append((name, f"is beyond ±{limit}", degrees > limit))
    for name, fault, found in checks:
        for row in found.nonzero()[0].tolist():
            faults.setdefault(row, (name, fault))

    def record(row: int, cause: str, detail: str) -> BadRecord:
        return BadRecord(int(block.lines[row]), cause, detail, block.records[row].as_py())

    bad = block.torn + [
        record(row, f"{header.name_of(name)} {fault}", excerpt(texts[name][row].as_py() or ""))
        for row, (name, fault) in faults.items()
    ]
    for row in set(repaired) - set(faults):
        names = [header.name_of(name) for name in texts if "\ufffd" in str(texts[name][row])]
        where = ", ".join(names) or "a column that is not stored"
        mended = record(row, "NUL or bytes that are not UTF-8", where)
        bad.append(mended._replace(outcome="repaired"))

    keep = np.bincount(np.array(list(faults), int), minlength=len(block.lines)) == 0
    tally.update(
        rows=len(block.lines) - len(faults),
        rounded_ids=sum(int((keep & each).sum()) for each in rounded.values() if each is not False),
        corrected_times=int(np.count_nonzero(keep & (checked_times != times))),
        keys=int(np.count_nonzero(ids > 0)),
    )
    tens = ids[ids % 10 == 0]
    for program, (digits, _) in ROUNDINGS.items():
        tally[program] += int(np.count_nonzero(has_only_zeros_after(digits, tens)))
    columns["tweet_date"] = pa.array(checked_times, columns["tweet_date"].type)
    if faults:
        columns = {name: values.filter(keep) for name, values in columns.items()}
    return Rows(columns, sorted(bad), block, block.lines[keep & rounded["user_id"]].tolist())


def _check_times(
    ids: NDArray[np.int64], times: NDArray[np.int64]
) -> tuple[NDArray[np.int64], list[Check]]:
    """An id carries its time. That corrects a local clock, and exposes a torn id."""
    is_serial = ids < _SERIAL_IDS_BELOW
    id_times = (ids >> 22) + ID_EPOCH_MS
    off_by = np.where(is_serial, 0, np.abs(times - id_times))
    return np.where(off_by > _MINUTE_MS, id_times // 1000 * 1000, times), [
        ("message_id", "is more than 48 hours from the row's time", off_by > _TWO_DAYS_MS),
        ("message_id", "is too small for its time", is_serial & (times >= _SERIAL_IDS_BEFORE_MS)),
    ]


def has_only_zeros_after(digits: int, ids: NDArray[np.int64]) -> Flags:
    further_digits = np.searchsorted(10 ** np.arange(digits, 19), ids, side="right")
    found: Flags = (further_digits > 0) & (ids % 10**further_digits == 0)
    return found
