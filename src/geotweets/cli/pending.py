"""What a dry run of a load shows: the pending hours, and the disk and time that they need."""

from datetime import timedelta

from ..database import Database, Row
from .output import counted, show, show_json, show_table

_HOURS_SHOWN = 48


def show_pending(db: Database, hours: list[Row], estimate: Row, as_json: bool) -> None:
    size = sum(hour["bytes"] for hour in hours)
    if as_json:
        show_json({"hours": len(hours), "bytes": size, "pending": hours, "estimate": estimate})
    else:
        show_table(hours[:_HOURS_SHOWN])
        if rest := hours[_HOURS_SHOWN:]:
            show(f"and {len(rest):,} more, up to {rest[-1]['hour']:%F %R}. --json lists them all.")
        show(f"{counted(len(hours), 'hour')} pending, {counted(size, 'byte')}.")
        _show_estimate(db, estimate)


def _show_estimate(db: Database, estimate: Row) -> None:
    def size(name: str) -> str:
        return str(db.value("SELECT pg_size_pretty(%s::bigint)", estimate[name]))

    if to_hash := estimate["hours_to_hash"]:
        show(
            f"In {counted(to_hash, 'hour')} only an mtime is new. A run hashes those files, "
            "and merges them only if their bytes have changed."
        )
    if estimate["hours"] == to_hash:
        return
    needs = f"{size('database_bytes')} in the database"
    if estimate["export_bytes"]:
        needs += f" and {size('export_bytes')} for exports"
    if estimate["seconds"] is None:
        show(f"Loading needs roughly {needs}. Load a day first, to learn the time too.")
    else:
        basis = counted(estimate["based_on_hours"], "hour")
        time = timedelta(seconds=estimate["seconds"])
        show(f"Going by the last {basis} loaded, loading needs about {needs}, and takes {time}.")
    if estimate["shortage"]:
        show(f"A run would stop early: {estimate['shortage']}.")
