"""Every command and public routine, once each, on archives that nothing was tuned to."""

import re
import subprocess
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from geotweets.cli import COMMANDS
from geotweets.sample import Sample

from ..database import Database
from ..results import Result, require
from ..rig import FIRST_HOUR, Rig, say

SIZES = {"tiny": 1_500, "usual": 100_000, "tenfold": 1_000_000}
MONTHS = 137

# In the order in which they run. A capital letter starts SQL, which goes through psql.
STEPS = [
    "install",
    "backfill --dry-run",
    "SELECT * FROM pending_hours()",
    "SELECT * FROM estimate_run()",
    "CALL load_hour('{hour}')",
    "CALL merge_hour('{hour}')",
    "CALL promote_hour('{hour}')",
    "CALL export_hour('{hour}')",
    "backfill",
    "CALL run_range()",
    "CALL run_day('{last}')",
    "run-day {last}",
    "run-recent",
    "CALL refresh_metrics()",
    "CALL refresh_metrics(p_recount => TRUE)",
    "status",
    "SELECT * FROM status()",
    "doctor",
    "SELECT * FROM doctor()",
    "history",
    "TABLE history",
    "TABLE hour_status",
    "TABLE file_log",
    "TABLE rejects",
    "TABLE gaps",
    "TABLE running_hours",
    "TABLE metrics_status",
    "SELECT * FROM missing_months()",
    "SELECT * FROM hourly_coverage()",
    "schedule --crontab",
    "trace {id}",
    "SELECT * FROM trace({id})",
    "inspect {file}",
    "verify",
    "SELECT * FROM verify()",
    "CALL run_verify('{last}', '{last}')",
    "reprocess {first} {last} --dry-run",
    "CALL run_preview('{last}')",
    "SELECT * FROM preview_reprocess('{last}')",
    "SELECT * FROM preview_reprocess_hour('{hour}')",
    "CALL reprocess_hour('{hour}')",
    "CALL reprocess('{first}', '{last}')",
    "accept-file {path}",
    "CALL accept_file('{path}')",
    "CALL take_over_exports()",
    "index",
    "CALL index_months()",
    "SELECT count(*) FROM tweets_between('{first}', '{last} 24:00')",
    "SELECT count(*) FROM find_tweets('{first}', '{last} 24:00', p_words => '{{coffee}}')",
    "SELECT count(*) FROM sample_tweets()",
    "SELECT max(hashtags), max(id_time(message_id)), max(first_id_at(created_at)), "
    "max(as_epoch(epoch_time(tweet_date))) FROM tweets",
    "count --by day",
    "extract {scratch}/all.parquet",
    "extract {scratch}/some.csv --ids {ids}",
    "report {scratch}/report.html",
    "subset {ids} {scratch}/subset",
    "--schema copy install --data-dir {data} --output-dir {scratch}/copy",
    "--schema copy import geotweets.final_db",
    "CALL copy.import_table('geotweets.final_db')",
    "compare copy",
    "SELECT * FROM compare('copy')",
    "CALL retire_month('{last}')",
    "CALL restore_month('{last}')",
    "retire {month} --yes",
    "restore {month}",
    "SELECT * FROM preview_forget('{{{id}}}')",
    "CALL forget_tweets('{{{id}}}')",
    "CALL forget_users('{{{user}}}')",
    "forget --ids {ids} --yes",
    "psql -c SELECT",
    "sample {scratch}/sample --hours 1",
    "uninstall --yes",
]
PUBLIC_NAMES = """
    SELECT array_agg(DISTINCT name) FROM (
        SELECT proname::text FROM pg_proc WHERE pronamespace = 'geotweets'::regnamespace
        UNION
        SELECT viewname FROM pg_views WHERE schemaname = 'geotweets'
    ) AS named (name)
    WHERE name !~ '^_'
"""


def every_command(rig: Rig) -> Iterator[Result]:
    archives = {
        f"{size} {shape}": samples_of(rig, rig.scaled(tweets))
        for size, tweets in SIZES.items()
        for shape, samples_of in {"dense": _dense, "spread": _spread}.items()
    }
    if rig.most_hours < 24:  # A rig that cuts samples short only wants to see every step run.
        archives = {"usual dense": archives["usual dense"]}
    seconds: dict[str, dict[str, float]] = {step: {} for step in STEPS}
    for name, samples in archives.items():
        data_dir = rig.data_dir(*samples)
        with rig.installed(data_dir) as database, rig.folder() as scratch:
            public_names = database.value(PUBLIC_NAMES)
            for step, taken in _time_steps(rig, database, data_dir, scratch, samples):
                say(f"{name}: {step}: {taken:.2f} s")
                seconds[step][name] = taken

    for step, figures in seconds.items():
        listed = "; ".join(f"{name} {taken:.2f} s" for name, taken in figures.items())
        yield Result(f"`{step if step[0].isupper() else f'geotweets {step}'}`", listed)
    words = {word for step in STEPS for word in re.findall(r"[\w-]+", step)}
    yield Result("Not timed", ", ".join(sorted({*COMMANDS, *public_names} - words)))


def _dense(rig: Rig, tweets: int) -> list[Sample]:
    return [_sample(FIRST_HOUR, min(4, rig.most_hours), tweets // 4)]


def _spread(rig: Rig, tweets: int) -> list[Sample]:
    """One hour of each month."""
    starts = [datetime(2011 + month // 12, month % 12 + 1, 11, 5) for month in range(MONTHS)]
    return [_sample(start, 1, tweets // MONTHS) for start in starts]


def _sample(start: datetime, hours: int, rows: int) -> Sample:
    return Sample(start, hours, salzburg_rows=max(rows, 10), cga_rows=max(rows // 10, 1))


def _time_steps(
    rig: Rig, database: Database, data_dir: Path, scratch: Path, samples: list[Sample]
) -> Iterator[tuple[str, float]]:
    file = max((data_dir / "sbg").iterdir())
    ids = scratch / "ids"
    values: dict[str, object] = {
        "first": samples[0].start.date(),
        "last": samples[-1].start.date(),
        "month": f"{samples[-1].start:%Y-%m}",
        "hour": samples[-1].start,
        "data": data_dir,
        "file": file,
        "path": file.relative_to(data_dir),
        "scratch": scratch,
        "ids": ids,
    }
    for step in STEPS:
        if "{id}" in step and "id" not in values:
            # One tweet in a hundred, from all over the archive.
            chosen = database.value(
                "SELECT array_agg(message_id) FROM (SELECT message_id, "
                "row_number() OVER (ORDER BY message_id) AS n FROM final_db) AS f WHERE n % 100 = 1"
            )
            ids.write_text("\n".join(map(str, chosen)))
            user = database.value("SELECT min(user_id) FROM users")
            values |= {"id": chosen[0], "user": user}
        clock = database.start_clock()
        if step[0].isupper():
            _psql(rig, database, step.format_map(values))
        else:
            # Its age makes every sample a matter for `status`.
            words = [word.format_map(values) for word in step.split()]
            database.geotweets(*words, may_alert=step == "status")
        yield step, clock.seconds()


def _psql(rig: Rig, database: Database, statement: str) -> None:
    command = [str(rig.server.bin_dir / "psql"), "-XAt", "-d", database.dsn, "-c", statement]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    require(not done.returncode, f"{statement} failed:\n{done.stderr}")
