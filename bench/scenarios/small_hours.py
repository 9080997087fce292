"""The fixed cost of an hour, which decides how long the archive's thin early years take."""

from collections.abc import Iterator

from geotweets.sample import Sample

from ..database import Database
from ..results import Result, require, under, within
from ..rig import FIRST_HOUR, Rig

ENDS = "SELECT array_agg(merged_at ORDER BY merged_at) FROM hour_status WHERE state = 'done'"


def small_hours(rig: Rig) -> Iterator[Result]:
    hours = max(rig.scaled(2000), 8)
    data_dir = rig.data_dir(Sample(FIRST_HOUR, hours, salzburg_rows=9, cga_rows=1))
    with rig.installed(data_dir) as database:
        yield from _load(database, hours, f"{hours:,} hours of 10 rows")
    with rig.installed(data_dir) as database, database.cursor() as reader:
        # As pg_dump does. Until it ends, no dead row of a table or a catalog can be removed.
        reader.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
        yield from _load(database, hours, "The same beside an open snapshot")


def _load(database: Database, hours: int, measure: str) -> Iterator[Result]:
    # One call only: its hours are the repeats.
    seconds = database.seconds_for("CALL run_range()")
    ends = database.value(ENDS)
    require(len(ends) == hours, f"{len(ends)} of {hours} hours were loaded.")
    yield under(f"{measure}, each", seconds / hours, 0.02)
    # Whole quarters, because small hours end in bursts. The slack is for noise.
    quarter = hours // 4
    first, last = ends[quarter] - ends[0], ends[-1] - ends[-1 - quarter]
    yield within(
        "Their growth from first to last",
        {"last quarter": last.total_seconds(), "first quarter": first.total_seconds()},
        1.1,
    )
