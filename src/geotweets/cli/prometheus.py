"""What status() found, in Prometheus's text format."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime

from ..database import Database, Row

_STATES = ["done", "partial", "failed", "held", "retired"]
_ESCAPES = str.maketrans({"\\": r"\\", '"': r"\"", "\n": r"\n"})

Sample = tuple[dict[str, str], float | None]


def exposition(db: Database, found: Row) -> str:
    """Each kind of alert and of hour is there even at 0, since a rule cannot see what is absent."""
    codes = [alert["code"] for alert in found["alert_details"]]
    kinds = db.rows("SELECT * FROM _alert_kinds()")
    if not found["folder"].keys() >= {"disks", "pending_hours"}:
        # Something was not looked at, so a 0 would prove nothing.
        kinds = [kind for kind in kinds if kind["code"] in codes]
    hours = dict.fromkeys(_STATES, 0) | found["hours"]
    hours["pending"] = found["folder"].get("pending_hours")
    disks = found["folder"].get("disks", [])
    shared = {"database": db.value("SELECT current_database()"), "schema": db.schema}

    gauges: dict[tuple[str, str], list[Sample]] = {
        ("alerts", "Alerts of each kind."): [(kind, codes.count(kind["code"])) for kind in kinds],
        ("hours", "Hours in each state."): [({"state": state}, n) for state, n in hours.items()],
        ("recent_gap_hours", "Hours of the last week that are missing, damaged or repeated."): [
            ({}, found["recent_gap_hours"])
        ],
        ("newest_hour_timestamp_seconds", "The start of the hour of a feed's newest tweet."): [
            ({"feed": feed}, _epoch(found[f"newest_{feed}_hour"])) for feed in ("sbg", "cga")
        ],
        ("last_good_run_timestamp_seconds", "When the last run that succeeded ended."): [
            ({}, _epoch(found["last_good_run"]))
        ],
        ("oldest_open_erasure_timestamp_seconds", "When the oldest unfinished erasure began."): [
            ({}, _epoch(found["oldest_open_erasure"]))
        ],
        ("disk_free_bytes", "The room on the disk of each thing that a load writes."): [
            ({"use": disk["use"], "node": disk["node"]}, disk["bytes"]) for disk in disks
        ],
    }
    return "\n".join(
        line
        for (name, meaning), samples in gauges.items()
        for line in _gauge(f"geotweets_{name}", meaning, samples, shared)
    )


def _gauge(
    name: str, meaning: str, samples: Iterable[Sample], shared: dict[str, str]
) -> Iterator[str]:
    yield f"# HELP {name} {meaning}"
    yield f"# TYPE {name} gauge"
    for labels, value in samples:
        if value is not None:
            given = ((key, text) for key, text in (shared | labels).items() if text)
            pairs = ",".join(f'{key}="{text.translate(_ESCAPES)}"' for key, text in given)
            yield f"{name}{{{pairs}}} {value}"


def _epoch(utc_time: str | None) -> float | None:
    return datetime.fromisoformat(utc_time).replace(tzinfo=UTC).timestamp() if utc_time else None
