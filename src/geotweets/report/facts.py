"""What the report shows, from the logs, the metrics and a sample of bounded size."""

from dataclasses import dataclass
from datetime import datetime

from ..database import Database, Row
from ..deliveries import look_at_deliveries
from .days import Days
from .sampling import sample_of

_HOURS = """
    SELECT as_epoch(hour) AS time, tweets, sbg, cga, overlap,
        coalesce(seen.problem, logged.problem) AS problem
    FROM hourly_coverage({days}) AS logged
    -- The logs know nothing of files that wait.
    FULL JOIN (SELECT * FROM _hour_problems({days}, {pending}) WHERE {pending} <> '{{}}') AS seen
        USING (hour)
    ORDER BY hour
"""
_MAP_CELLS = """
    SELECT floor(longitude) + 0.5 AS longitude, floor(latitude) + 0.5 AS latitude,
        count(*) AS tweets, mode() WITHIN GROUP (ORDER BY left(place, 80)) AS place
    FROM {sample} AS sample
    WHERE abs(longitude) <= 180 AND abs(latitude) <= 90
    GROUP BY 1, 2
    ORDER BY 3 DESC, 1, 2
"""
_TOP_TEN = """
    SELECT left(name, 200) AS name, count, count::float8 / sum(count) OVER () AS share
    FROM ({counts}) AS counts (name, count)
    ORDER BY count DESC, name LIMIT 10
"""
# The metrics also count a month that final_db lacks, which the rest of the page leaves out.
_COUNTED_LANGUAGES = """
    SELECT tweet_lang, sum(tweets) FROM hourly_counts
    WHERE {within} AND NOT hour <@ (SELECT coalesce(range_agg(hours), '{{}}') FROM {missing})
    GROUP BY 1
"""
_SAMPLED_LANGUAGES = "SELECT tweet_lang, count(*) FROM {sample} AS sample GROUP BY 1"
LATEST_REJECTS = 100_000
_REJECT_CAUSES = f"""
    SELECT cause, count(*) FROM (
        SELECT cause FROM rejects WHERE outcome = 'rejected' AND {{within}}
        ORDER BY hour DESC LIMIT {LATEST_REJECTS}
    ) AS latest
    GROUP BY 1
"""


@dataclass(frozen=True)
class Facts:
    database: str
    days: Days
    written_at: datetime
    has_metrics: bool
    caveat: str | None
    hours: list[Row]
    map_cells: list[Row]
    languages: list[Row]
    reject_causes: list[Row]


def read_facts(db: Database, days: Days) -> Facts:
    [metrics] = db.rows("SELECT * FROM metrics_status")
    has_metrics = metrics["refreshed_at"] is not None
    within = db.bind(
        "hour >= lower(_day_span(%s, %s)) AND hour < upper(_day_span(%s, %s))", *days, *days
    )
    deliveries = look_at_deliveries(db, *days)
    pending = db.bind("%s::timestamp[]", deliveries.pending)
    hours = db.rows(_HOURS.format(days=db.bind("%s, %s", *days), pending=pending))
    missing = db.bind("missing_months(%s, %s)", *days)
    parts = {"within": within, "missing": missing, "sample": sample_of(db, days, hours)}
    languages = _COUNTED_LANGUAGES if has_metrics else _SAMPLED_LANGUAGES
    caveats = [
        *db.column(f"SELECT problem || '. ' || fix FROM {missing}"),
        _caveat(metrics["refreshed_at"], metrics["is_current"]),
        *deliveries.notes(*days.as_times()),
    ]
    return Facts(
        database=db.name,
        days=days,
        written_at=db.value("SELECT now()"),
        has_metrics=has_metrics,
        caveat=" ".join(filter(None, caveats)),
        hours=hours,
        map_cells=db.rows(_MAP_CELLS.format(**parts)),
        languages=db.rows(_TOP_TEN.format(counts=languages.format(**parts))),
        reject_causes=db.rows(_TOP_TEN.format(counts=_REJECT_CAUSES.format(**parts))),
    )


def _caveat(refreshed_at: datetime | None, is_current: bool) -> str | None:
    fix = "An operator can CALL refresh_metrics()."
    if refreshed_at is None:
        return (
            "The metrics are not built. Languages come from a sample, and counts from the logs, "
            f"which lack imported tweets and the overlap across hours. {fix}"
        )
    if not is_current:
        return f"Tweets changed after the metrics of {refreshed_at:%Y-%m-%d %H:%M} UTC. {fix}"
    return None
