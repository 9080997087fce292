"""Which tweets an extract or a count holds, and the queries that fetch them."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from copy import copy
from functools import cached_property
from tempfile import TemporaryFile
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np
import pyarrow as pa

from ..database import Database
from ..id_lists import Ids
from .columns import Columns, as_sql
from .conditions import Conditions, in_any_box
from .copy_out import Progress, copy_out
from .coverage import Coverage, IdRange
from .filters import Filters
from .tables import read_table
from .times import Span
from .vagueness import Vagueness

if TYPE_CHECKING:
    from ..regions import Regions

IDS_A_STATEMENT = 20_000
# 1 GB, which bounds what the server may have to sort.
PAGES_A_STATEMENT = 1 << 17

# Under the default of 4 MB, 10,000 tweets are sorted on the disk.
_WORK_MEM = "SET LOCAL work_mem = '64MB'"
# As in word_search.sql, which gives the reasons.
_FOR_WORD_INDEX = "SET LOCAL work_mem = '512MB'; SET LOCAL cpu_tuple_cost = 1"
_MONTHS = "SELECT as_epoch(month) FROM _periods_with_tweets('month', tsrange(%s, %s)) AS month"
# The ids of 61 seconds. A tweet that is not off time has a time this near to its id's.
_NEAR_IDS = 61_000 << 22
_STRAYS = """
    SELECT
        to_char(epoch_time(tweet_date), 'YYYY-MM'),
        sum(hashtextextended(ROW(final_db.*)::text COLLATE "C", 0))
    FROM final_db WHERE {condition} AND (tweet_date < {start} OR tweet_date >= {end}) GROUP BY 1
"""
_ID = {"id": pa.int64()}
_POSITION = {"longitude": pa.float64(), "latitude": pa.float64()}


class _Part(NamedTuple):
    """A range of ids within one partition, and what the times of its tweets must meet."""

    first_id: int
    last_id: int
    condition: str
    word_index: str


class Selection:
    """Read at most a month to a statement, so that no snapshot or lock lasts a whole extract.

    The statements name final_db itself, as Citus cannot plan a function that is inlined.
    """

    def __init__(self, db: Database, filters: Filters, columns: Columns) -> None:
        self.db = db
        self.filters = filters
        self.span = filters.span
        self.columns = columns
        self._wanted = Conditions(db, filters)
        self.coverage = Coverage(db, self.span, filters.ids)
        self.vagueness = Vagueness(filters, columns.regions)
        self.progress = Progress()
        self._ids_read: set[IdRange] = set()

    def record(self) -> dict[str, object]:
        """What was asked for, in a form that may be stored and shared."""
        regions = self.columns.regions
        asked = {"columns": self.columns.chosen, "regions": regions and regions.record()}
        return self.filters.record() | {name: value for name, value in asked.items() if value}

    def notes(self) -> list[str]:
        """What the user should know, though the result is whole."""
        tellers = self.filters.within, self.columns.regions
        of_regions = [note for regions in tellers if regions for note in regions.notes]
        others = self.columns.notes() + self.coverage.notes() + self.vagueness.notes()
        return list(dict.fromkeys(of_regions + self.filters.notes() + others))

    def look_again(self) -> None:
        """After the last tweet, brings `coverage` up to date."""
        self.coverage.look_again(self._ids_read)

    def months(self) -> list[int]:
        """The start of each UTC month of `tweet_date` that may have tweets."""
        return self.db.column(_MONTHS, *self.span.as_utc())

    def split(self, spans: Iterable[Span]) -> list[Self]:
        """A selection for each span of `tweet_date`."""
        pieces = [self._narrowed(span) for span in spans]
        self.progress.expect(sum(len(piece._parts) for piece in pieces))
        return pieces

    def all_tweets(self, span: Span) -> Self:
        """Those of the same places, whatever they say and whoever wrote them."""
        if self.filters.ids is not None:
            self.coverage.look_for(None)
        widened = copy(self)
        widened.filters = self.filters.of_time_and_place()
        widened._wanted = Conditions(self.db, widened.filters)
        return widened.split([span])[0]

    def id_ranges(self) -> list[IdRange]:
        return [(part.first_id, part.last_id) for part in self._parts]

    def strays(self, first_id: int, last_id: int, month: Span) -> dict[str, str]:
        """A digest, by month, of the tweets with the ids of one month and a time in another."""
        pieces = [
            (first_id, first_id + _NEAR_IDS, "TRUE"),
            (
                first_id + _NEAR_IDS + 1,
                last_id - _NEAR_IDS - 1,
                "_is_off_time(message_id, tweet_date)",
            ),
            (last_id - _NEAR_IDS, last_id, "TRUE"),
        ]
        edges = copy(self)
        edges._parts = [
            _Part(
                max(first, part.first_id),
                min(last, part.last_id),
                f"{only} AND {part.condition}",
                word_index="none",
            )
            for part in self._parts
            for first, last, only in pieces
            if first <= part.last_id and part.first_id <= last
        ]
        digests: Counter[str] = Counter()
        for condition in edges._exact_conditions(Progress()):
            query = _STRAYS.format(condition=condition, start=month.start, end=month.end)
            digests.update({name: int(digest) for name, digest in self.db.execute(query)})
        return {name: str(digest) for name, digest in digests.items()}

    def has_more_than(self, limit: int) -> bool:
        for condition in self._exact_conditions(Progress()):
            query = f"SELECT count(*) FROM final_db WHERE {condition}"
            [counted] = self._tables([query], pa.schema({"tweets": pa.int64()}))
            limit -= counted[0][0].as_py()
            if limit < 0:
                return True
        return False

    def csv(self, names: list[str]) -> AbstractContextManager[Iterator[bytes]]:
        """Chunks of whole rows in Postgres's CSV, without a header."""
        return self.rows(", ".join(map(as_sql, names)), b',"', _last_field)

    @contextmanager
    def rows(
        self, expressions: str, marks: bytes, ending: Callable[[str | None], bytes]
    ) -> Iterator[Iterator[bytes]]:
        """Chunks of whole rows in id order, as CSV whose delimiter and quote are `marks`.

        If the columns include the region, `ending` spells it and the end of the row.
        """
        regions = self.columns.regions
        expressions += ", longitude, latitude" if regions else ""
        expressions = ", ".join([expressions, *self.vagueness.fields])
        # The table's name keeps ORDER BY from meaning a column of the result.
        queries = (
            f"SELECT {expressions} FROM final_db WHERE {condition} ORDER BY final_db.message_id"
            for condition in self._exact_conditions(self.progress, to_sort=True)
        )
        options = self.db.bind("FORMAT csv, DELIMITER %s, QUOTE %s", *marks.decode())
        with self._copy(queries, options, _WORK_MEM, self.progress) as copied:
            chunks = self.vagueness.take_from(copied, marks)
            yield self.columns.with_regions(chunks, marks, ending) if regions else chunks

    def totals(self, keys: dict[str, pa.DataType], near: "Regions | None") -> Iterator[pa.Table]:
        """Tables of these SQL expressions and `tweets`, in which the same keys may recur.

        With `near`, each tweet in or near these regions has a row, with its position.
        """
        if near:
            keys = keys | _POSITION | {"spatialerror": pa.float64()}
        listed = ", ".join(keys)
        tweets, rest = (
            ("1", f"AND {self._near(near)}") if near else ("count(*)", f"GROUP BY {listed}")
        )
        queries = (
            f"SELECT {listed}, {tweets} FROM final_db WHERE {condition} {rest}"
            for condition in self._exact_conditions(self.progress)
        )
        return self._tables(queries, pa.schema(keys | {"tweets": pa.int64()}))

    def _narrowed(self, span: Span) -> Self:
        narrowed = copy(self)
        narrowed.span = self.span.within(span)
        narrowed._parts = narrowed._find_parts()
        return narrowed

    @cached_property
    def _parts(self) -> list[_Part]:
        parts = self._find_parts()
        self.progress.expect(len(parts))
        return parts

    def _find_parts(self) -> list[_Part]:
        if self.span.is_empty():
            return []
        times = self.db.bind("%s::timestamp, %s::timestamp", *self.span.as_utc())
        # coalesce keeps the planner from expecting the times to thin out the ids' range again.
        near = f"coalesce(_date_is_within(tweet_date, {times}), FALSE)"
        off_time = f"_date_is_within(tweet_date, {times}) AND _is_off_time(message_id, tweet_date)"
        filters = self.filters
        others = filters.ids, filters.user_ids, filters.bbox, filters.within
        is_narrowed = any(other is not None for other in others)
        # A month's index answers for all of it, and would be read again for every slice.
        # A long list of users is sliced all the same, as it may find most of a month's ids.
        pages = None if is_narrowed and not self._wanted.are_several else PAGES_A_STATEMENT
        # A list of ids needs no other index, and takes many statements a month.
        if self._wanted.need_words and filters.ids is None:
            query = f"SELECT * FROM _search_ranges({times}, {is_narrowed}, %s)"
        else:
            query = f"SELECT *, 'none' FROM _id_ranges({times}, %s)"
        return [
            _Part(first, last, off_time if off_time_only else near, word_index)
            for first, last, off_time_only, word_index in self.db.execute(query, pages)
        ]

    def _exact_conditions(self, progress: Progress, to_sort: bool = False) -> Iterator[str]:
        """One for each statement, in id order."""
        within = self.filters.within
        for part in self._parts:
            self._ids_read.add((part.first_id, part.last_id))
            conditions = self._conditions(part)
            # The word index takes a whole month, whose rows would take gigabytes to sort.
            if self._wanted.are_several or (to_sort and part.word_index != "none"):
                conditions = self._united(conditions)
            yield from self._inside(within, conditions) if within else conditions
            progress.steps_done += 1

    def _conditions(self, part: _Part) -> Iterator[str]:
        ranges: Iterable[str] = [f"message_id BETWEEN {part.first_id} AND {part.last_id}"]
        if (ids := self.filters.ids) is not None:
            first, end = ids.searchsorted(part.first_id), ids.searchsorted(part.last_id, "right")
            ranges = _among(ids[first:end])
        for among in ranges:
            for wanted in self._wanted.each(part.word_index):
                yield f"{among} AND {part.condition} AND {wanted}"

    def _united(self, conditions: Iterable[str]) -> Iterator[str]:
        """The ids of the tweets that meet any of the conditions, in order and once each."""
        queries = (f"SELECT message_id FROM final_db WHERE {each}" for each in conditions)
        found = (table["id"].to_numpy() for table in self._tables(queries, pa.schema(_ID)))
        ids = np.concatenate([np.empty(0, np.int64), *found])
        ids.sort()  # In place. np.unique would take several times the memory.
        return _among(np.delete(ids, np.flatnonzero(ids[1:] == ids[:-1])))

    def _inside(self, regions: "Regions", conditions: Iterable[str]) -> Iterator[str]:
        """The server finds the tweets near the regions, and shapely those that lie in them."""
        near = self._near(regions)
        queries = (
            f"SELECT message_id, longitude, latitude FROM final_db WHERE {condition} AND {near} "
            "ORDER BY message_id"
            for condition in conditions
        )
        with TemporaryFile() as found:
            for table in self._tables(queries, pa.schema(_ID | _POSITION)):
                is_inside = regions.contains(table["longitude"], table["latitude"])
                found.write(table["id"].to_numpy()[is_inside].tobytes())
            found.seek(0)
            while ids := found.read(8 * IDS_A_STATEMENT):
                yield from _among(np.frombuffer(ids, np.int64))

    def _near(self, regions: "Regions") -> str:
        return in_any_box(self.db, regions.boxes())

    def _tables(self, queries: Iterable[str], schema: pa.Schema) -> Iterator[pa.Table]:
        has_index = any(part.word_index != "none" for part in self._parts)
        settings = _FOR_WORD_INDEX if has_index else _WORK_MEM
        with self._copy(queries, "FORMAT csv", settings, Progress()) as chunks:
            for chunk in chunks:
                yield read_table(chunk, schema)

    def _copy(
        self, queries: Iterable[str], options: str, settings: str, progress: Progress
    ) -> AbstractContextManager[Iterator[bytes]]:
        statements = (
            self.db.self_contained(f"{settings}; COPY ({query}) TO STDOUT ({options})")
            for query in queries
        )
        return copy_out(self.db.connection, statements, progress)


def _among(ids: Ids) -> Iterator[str]:
    """Conditions for sorted ids. The range spares the planner a look at the other partitions."""
    for start in range(0, len(ids), IDS_A_STATEMENT):
        some = ids[start : start + IDS_A_STATEMENT].tolist()
        listed = ",".join(map(str, some))
        yield f"message_id BETWEEN {some[0]} AND {some[-1]} AND message_id = ANY ('{{{listed}}}')"


def _last_field(text: str | None) -> bytes:
    """Quoted only where Postgres would quote it."""
    if text is not None and (not text or not set(text).isdisjoint(',"\r\n')):
        text = '"' + text.replace('"', '""') + '"'
    return f",{text or ''}\n".encode()
