"""Which tweets and columns an extract holds, and the queries that fetch them."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass
from datetime import date

from ..database import Database
from .copy_out import Progress, copy_out

_COLUMNS = """
    SELECT attname, format_type(atttypid, NULL) FROM pg_attribute
    WHERE attrelid = 'final_db'::regclass AND attnum > 0 AND NOT attisdropped
    ORDER BY attnum
"""


@dataclass(frozen=True)
class Filters:
    """The arguments of find_tweets(), without their p_."""

    bbox: list[float] | None = None
    languages: list[str] | None = None
    pattern: str | None = None
    user_ids: list[str] | None = None
    user_names: list[str] | None = None
    gps_only: bool = False
    max_error: float | None = None


class Selection:
    """Read a day to a statement, so that no snapshot or lock lasts as long as a large extract."""

    def __init__(
        self,
        db: Database,
        first_day: date | None,
        last_day: date | None,
        filters: Filters,
        ids_only: bool,
    ) -> None:
        self._db = db
        self._filters = filters
        # A faulty pattern is an error even when no tweet gets as far as being tested.
        db.execute("SELECT '' ~* %s", filters.pattern)
        self.types: dict[str, str] = {
            name: kind
            for name, kind in db.execute(_COLUMNS)
            if name == "message_id" or not ids_only
        }
        self.days: list[date] = db.column(
            "SELECT _periods_with_tweets('day', tsrange(%s, %s::date + 1))::date",
            first_day,
            last_day,
        )
        self.progress = Progress()

    def has_more_than(self, limit: int) -> bool:
        for day in self.days:
            limit -= self._db.value(f"SELECT count(*) FROM ({self._query('', day)}) AS found")
            if limit < 0:
                return True
        return False

    def csv(self, days: Sequence[date] | None = None) -> AbstractContextManager[Iterator[bytes]]:
        """Chunks of whole rows in Postgres's CSV, without a header."""
        return self.copy(", ".join(f'"{name}"' for name in self.types), "FORMAT csv", days)

    def copy(
        self, expressions: str, options: str, days: Sequence[date] | None = None
    ) -> AbstractContextManager[Iterator[bytes]]:
        statements = [
            self._db.self_contained(f"COPY ({self._query(expressions, day)}) TO STDOUT ({options})")
            for day in (self.days if days is None else days)
        ]
        return copy_out(self._db.connection, statements, self.progress)

    def _query(self, expressions: str, day: date) -> str:
        bind = self._db.bind
        arguments = [bind("%s, %s + 1", day, day)]
        arguments += [
            bind(f"p_{name} => %s", value) for name, value in asdict(self._filters).items()
        ]
        return f"SELECT {expressions} FROM find_tweets({', '.join(arguments)})"


def is_id(column: str) -> bool:
    """Ids outgrow the doubles of JavaScript and of spreadsheets, so those get them as text."""
    return column.endswith("_id")
