"""An hour added to a large archive, against the same hour in an empty one."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta

from ..database import Database
from ..results import Result, require, within
from ..rig import FIRST_HOUR, Rig, say

# The third day of each month from December 2010, those nearest to the timed hours first.
MONTHS = sorted(
    (datetime(2010 + month // 12, month % 12 + 1, 3) for month in range(11, 11 + 160)),
    key=lambda month: abs(month - FIRST_HOUR),
)

# One busy hour, as if its file had been loaded and then moved away. The rows are narrow, which
# saves minutes and leaves the key and the provenance at their full size.
ADD_BUSY_HOUR = """
WITH
    hour AS (
        INSERT INTO _hours (hour, state, attempted_at, merged_at, added)
        VALUES (%(hour)s, 'done', now(), now(), %(rows)s)
    ),
    file AS (
        INSERT INTO _files (path, feed, hour, size, mtime_ns, read, kept)
        VALUES (%(path)s, 'sbg', %(hour)s, 0, 0, %(rows)s, %(rows)s)
        RETURNING file_id
    ),
    tweets AS (
        INSERT INTO final_db (message_id, tweet_date)
        SELECT id, as_epoch(id_time(id))
        FROM generate_series(
            first_id_at(%(hour)s),
            first_id_at(%(hour)s) + %(step)s * (%(rows)s - 1)::bigint,
            %(step)s
        ) AS id
        RETURNING message_id
    )
INSERT INTO _file_ids (file_id, bucket, ids)
SELECT file_id, _id_bucket(message_id), array_agg(message_id)
FROM file, tweets
GROUP BY 1, 2
"""
ADD_PARTITION = "SET LOCAL ROLE geotweets_owner; SELECT _ensure_partitions(ARRAY[first_id_at(%s)])"
IDS_AN_HOUR = 3_600_000 << 22


def large_archive(rig: Rig) -> Iterator[Result]:
    # Each repeat adds an hour of another day, so that the archive is built only once.
    days = [FIRST_HOUR + timedelta(days=day) for day in range(rig.repeats)]
    data_dir = rig.data_dir(*(replace(rig.sample(hours=1), start=day) for day in days))
    months = MONTHS[: rig.scaled(len(MONTHS))]
    days_for_large, days_for_empty = iter(days), iter(days)

    def into_empty() -> float:
        with rig.installed(data_dir) as empty:
            return _add(empty, next(days_for_empty))

    with rig.installed(data_dir) as archive:
        rows = _fill(archive, months, rig.scaled(20_000_000) // len(months))
        large, empty = rig.medians(
            {"large": lambda: _add(archive, next(days_for_large)), "empty": into_empty}
        )
    yield within(
        f"An hour added to {rows:,} rows in {len(months)} partitions",
        {"large archive": large, "empty": empty},
        1.1,
    )


def _add(database: Database, day: datetime) -> float:
    return database.seconds_for("CALL run_day(%(day)s)", day=day.date())


def _fill(archive: Database, months: list[datetime], rows_a_month: int) -> int:
    say("building the archive")
    with archive.cursor() as cursor:
        for hour in months:
            cursor.execute(ADD_PARTITION, [hour])
            cursor.execute(
                ADD_BUSY_HOUR,
                {
                    "hour": hour,
                    "path": f"sbg/{hour:%Y_%m_%d_%H}.csv.gz",
                    "rows": rows_a_month,
                    "step": IDS_AN_HOUR // rows_a_month,
                },
            )
        cursor.execute("VACUUM ANALYZE")
    partitions = archive.value("SELECT count(*) FROM pg_partition_tree('final_db') WHERE isleaf")
    require(partitions == len(months), f"The archive has {partitions} partitions.")
    return rows_a_month * len(months)
