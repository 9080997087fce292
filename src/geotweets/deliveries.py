"""What the data folder has that the archive lacks, and where the archive begins and ends."""

from datetime import date, datetime, timedelta
from typing import NamedTuple

from .database import Database

# A misnamed file of the future is not the archive's end.
_ENDS = "SELECT min(hour), max(hour) FROM file_log WHERE hour < now() AT TIME ZONE 'UTC'"


class Deliveries(NamedTuple):
    pending: list[datetime]  # the hours with a new or resized file
    why_unseen: str | None
    first_loaded: datetime | None
    last_loaded: datetime | None

    def notes(self, start: datetime | None, end: datetime | None) -> list[str]:
        """For a result from one time in UTC up to another."""
        first, last = self.first_loaded, self.last_loaded
        notes = []
        if self.why_unseen:
            notes.append(f"Did not look for files that wait to be loaded, as {self.why_unseen}.")
        # Its first moment and its last.
        asked = list(filter(None, [start, end and end - timedelta(milliseconds=1)]))
        if first and any(moment < first for moment in asked):
            notes.append(f"The range begins before the first loaded hour, {first:%F %R} UTC.")
        if last and any(moment >= last + timedelta(hours=1) for moment in asked):
            notes.append(f"The range ends after the last loaded hour, {last:%F %R} UTC.")
        return notes


def look_at_deliveries(db: Database, first_day: date | None, last_day: date | None) -> Deliveries:
    with db.transaction(temporary_tables=True):
        [found] = db.execute("SELECT * FROM _pending_deliveries(%s, %s)", first_day, last_day)
    [ends] = db.execute(_ENDS)
    return Deliveries(*found, *ends)
