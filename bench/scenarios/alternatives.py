"""A bare CALL under default settings, beside the other ways to do its job."""

import shutil
from collections.abc import Iterator

from geotweets.sample import Sample

from ..race import Race
from ..results import Result, faster
from ..rig import Rig


def race_large(rig: Rig) -> Iterator[Result]:
    yield from _against_the_fastest(rig, rig.sample(hours=12), goal_for_one=2, goal_for_two=1.3)


def race_small(rig: Rig) -> Iterator[Result]:
    sample = rig.sample(hours=24, rows=19_091)
    yield from _against_the_fastest(rig, sample, goal_for_one=1.8, goal_for_two=1.15)


def pandas(rig: Rig) -> Iterator[Result]:
    yield _against_a_tool(rig, "pandas `to_sql`", "pandas_to_sql", goal=12)


def pgloader(rig: Rig) -> Iterator[Result]:
    if shutil.which("pgloader"):
        yield _against_a_tool(rig, "pgloader", "pgloader_sql")
    else:
        yield Result("`CALL run_day` against pgloader", "skipped: pgloader is not installed")


def _against_the_fastest(
    rig: Rig, sample: Sample, goal_for_one: float, goal_for_two: float
) -> Iterator[Result]:
    race = Race(rig, sample)
    ours, duckdb, sql, duckdb_two, sql_two = rig.medians(
        {
            "CALL run_day": race.bare_call,
            "DuckDB": lambda: race.alternative("duckdb_adbc"),
            "plain SQL": lambda: race.alternative("plain_sql"),
            "DuckDB in two": lambda: race.alternative("duckdb_adbc", processes=2),
            "plain SQL in two": lambda: race.alternative("plain_sql", processes=2),
        }
    )
    yield faster(
        _measure(sample, "one process"),
        {"geotweets": ours, "DuckDB": duckdb, "plain SQL": sql},
        goal_for_one,
    )
    yield faster(
        _measure(sample, "two processes"),
        {"geotweets": ours, "DuckDB": duckdb_two, "plain SQL": sql_two},
        goal_for_two,
    )


def _against_a_tool(rig: Rig, tool: str, program: str, goal: float | None = None) -> Result:
    sample = rig.sample()
    race = Race(rig, sample)
    ours, theirs = rig.medians(
        {"CALL run_day": race.bare_call, tool: lambda: race.alternative(program)}, once=[tool]
    )
    return faster(_measure(sample, f"one run of {tool}"), {"geotweets": ours, tool: theirs}, goal)


def _measure(sample: Sample, rival: str) -> str:
    records = sample.salzburg_rows + sample.cga_rows
    return f"{sample.hours} hours of {records:,} records: `CALL run_day` against {rival}"
