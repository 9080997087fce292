"""Every command and public routine, on all 98,600 hours and on the last tenth of them."""

import re
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

from geotweets.cli import COMMANDS

from ..kept_archive import LAST_HOUR, KeptArchive, kept_archive
from ..results import Result, require, under, within
from ..rig import Rig, say
from ..thin_feeds import HOUR, cga_path, tweets_of, write_hours

HOURS = 98_600
# The most that a step may take on the whole, in times what it takes on the tenth.
PART, ALL = 1.5, 10.0

# In the order in which they run. A capital letter starts SQL, which goes through psql.
# Each round delivers a `new` day, and forgets some of it. `day` and `month` are loaded.
QUICK_STEPS = {
    "SELECT * FROM pending_hours('{new}', '{new}')": PART,
    "SELECT * FROM estimate_run('{new}', '{new}')": PART,
    "backfill --dry-run": ALL,
    "CALL load_hour('{new}')": PART,
    "CALL merge_hour('{new}')": PART,
    "CALL promote_hour('{new}')": PART,
    "CALL export_hour('{new}')": PART,
    "CALL run_day('{new}')": PART,
    "CALL refresh_metrics()": PART,
    "CALL run_day('{day}')": PART,
    "run-day {day}": PART,
    "run-recent": PART,
    "CALL run_range()": ALL,
    "backfill": ALL,
    "install": ALL,
    "status": ALL,
    "SELECT * FROM status()": ALL,
    "SELECT * FROM alerts()": ALL,
    "doctor": ALL,
    "SELECT * FROM doctor()": ALL,
    "history": PART,
    "history --hour {day}T05": PART,
    "SELECT * FROM hour_status WHERE hour = '{day}'": PART,
    "SELECT * FROM file_log WHERE hour = '{day}'": PART,
    "SELECT * FROM rejects WHERE hour BETWEEN '{day}' AND '{day} 23:00'": PART,
    "SELECT * FROM missing_months('{day}', '{day}')": PART,
    "TABLE running_hours": PART,
    "TABLE metrics_status": PART,
    "TABLE history": ALL,
    "TABLE hour_status": ALL,
    "TABLE file_log": ALL,
    "TABLE rejects": ALL,
    "TABLE gaps": ALL,
    "SELECT * FROM missing_months()": ALL,
    "SELECT * FROM hourly_coverage()": ALL,
    "trace {id}": PART,
    "SELECT * FROM trace({id})": PART,
    "verify --from {day} --to {day}": PART,
    "SELECT * FROM verify('{day}', '{day}')": PART,
    "CALL run_verify('{day}', '{day}')": PART,
    "reprocess {day} --dry-run": PART,
    "verify --checksums --from {day} --to {day}": PART,
    "CALL run_preview('{day}')": PART,
    "SELECT * FROM preview_reprocess('{day}')": PART,
    "SELECT * FROM preview_reprocess_hour('{day}')": PART,
    "CALL reprocess_hour('{day}')": PART,
    "CALL reprocess('{day}')": PART,
    "accept-file {path}": PART,
    "CALL accept_file('{path}')": PART,
    "CALL take_over_exports()": PART,
    "SELECT count(*) FROM tweets_between('{day}', '{day} 24:00')": PART,
    "SELECT count(*) FROM find_tweets('{day}', '{day} 24:00', p_words => '{{rain}}')": PART,
    "SELECT count(*) FROM find_tweets('2010-01-01', '{new}', p_words => '{{pier7}}')": ALL,
    "SELECT count(*) FROM find_tweets('2010-01-01', '{new}', p_user_ids => '{{{user}}}')": ALL,
    "SELECT count(*) FROM sample_tweets()": ALL,
    "SELECT max(hashtags), max(id_time(message_id)), max(first_id_at(created_at)), "
    "max(as_epoch(epoch_time(tweet_date))) FROM tweets": ALL,
    "count --by hour --from {day} --to {day}": PART,
    "count --by day": ALL,
    "extract {scratch}/day.parquet --from {day} --to {day}": PART,
    "extract {scratch}/ids.csv --ids {ids}": PART,
    "extract {scratch}/all.parquet": ALL,
    "report {scratch}/day.html --from {day} --to {day}": PART,
    "report {scratch}/report.html": ALL,
    "subset {ids} {scratch}/subset": PART,
    "SELECT * FROM preview_forget('{{{id}}}', '{{{user}}}')": PART,
    "CALL forget_tweets('{{{id}}}')": PART,
    "CALL forget_users('{{{user}}}')": PART,
    "forget --ids {ids} --yes": PART,
    "SELECT forget_receipt()": PART,
    "CALL refresh_metrics(p_recount => FALSE)": PART,
    # What pg_cron calls, which needs a schedule.
    "INSERT INTO schedule VALUES ('0 3 * * *', 14, 2, TRUE, user) ON CONFLICT DO NOTHING": PART,
    "CALL run_scheduled()": PART,
    "CALL refresh_metrics_after_run()": PART,
    "CALL index_months_after_run()": PART,
    "DELETE FROM schedule": PART,
    "index": ALL,
    "schedule --crontab": PART,
    "inspect {data}/{path}": PART,
    "sample {scratch}/sample --hours 1": PART,
    "psql -c SELECT": PART,
}
LONG_STEPS = {
    "retire {month} --yes": PART,
    "CALL restore_month('{month}-01')": PART,
    "CALL retire_month('{month}-01')": PART,
    "restore {month}": PART,
    "CALL reprocess('2023-02-01', '2023-02-28')": PART,
    "CALL index_months()": PART,
    "verify --checksums": ALL,
    "CALL refresh_metrics(p_recount => TRUE)": ALL,
    "--schema copy install --data-dir {data} --output-dir {scratch}/copy": ALL,
    "--schema copy import geotweets.final_db": ALL,
    "CALL copy.import_table('geotweets.final_db')": ALL,
    "compare copy": ALL,
    "SELECT * FROM compare('copy', '{day}', '{day}')": PART,
    "--schema copy uninstall --drop-data --yes": ALL,
}
REREADING_STEPS = {"verify": ALL}
# What a night or a monitor waits for, in seconds on the whole.
LIMITS = {"CALL run_day('{day}')": 1, "CALL run_range()": 5, "status": 2, "doctor": 2}
# These archives are old, and lack their retired months.
MAY_ALERT = ("status", "compare", "count --by day", "extract {scratch}/all")

PUBLIC_NAMES = """
    SELECT array_agg(DISTINCT name) FROM (
        SELECT proname::text FROM pg_proc WHERE pronamespace = 'geotweets'::regnamespace
        UNION
        SELECT viewname FROM pg_views WHERE schemaname = 'geotweets'
    ) AS named (name)
    WHERE name !~ '^_'
"""
# A connection reports its functions' times as it ends.
OTHER_CONNECTIONS = """
    SELECT count(*) FROM pg_stat_activity
    WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()
"""
SECONDS_LISTING = """
    SELECT coalesce(sum(total_time), 0) / 1000 FROM pg_stat_user_functions
    WHERE funcname IN ('_list_files', '_survey_export_folder', '_export_files')
"""


class Timing(NamedTuple):
    seconds: float
    listing: float  # The part of them in which the data and export folders were listed.


def whole_calendar(rig: Rig) -> Iterator[Result]:
    return _compare(rig, QUICK_STEPS, rig.repeats, delivers=True)


def calendar_upkeep(rig: Rig) -> Iterator[Result]:
    return _compare(rig, LONG_STEPS)


def calendar_reread(rig: Rig) -> Iterator[Result]:
    return _compare(rig, REREADING_STEPS)


def _compare(
    rig: Rig, steps: dict[str, float], rounds: int = 1, delivers: bool = False
) -> Iterator[Result]:
    """The archives take turns at each step, and the best round counts."""
    # A rig that cuts samples short only wants to see every step run.
    lengths = [12] if rig.most_hours < 24 else [max(rig.scaled(HOURS // n), 12) for n in (1, 10)]
    timings: dict[tuple[str, int], list[Timing]] = {}
    with ExitStack() as stack:
        archives = {n: stack.enter_context(kept_archive(rig, n)) for n in dict.fromkeys(lengths)}
        public_names = archives[lengths[0]].value(PUBLIC_NAMES)
        for _ in range(rounds):
            values = {}
            for hours, archive in archives.items():
                scratch = stack.enter_context(replace(rig, server=archive.server).folder())
                values[hours] = _round(archive, scratch, delivers)
            for step in steps:
                for hours, archive in archives.items():
                    timing = _time(archive, step, values[hours])
                    say(f"{hours:,}: {step}: {timing.seconds:.3f} s, {timing.listing:.3f} listing")
                    timings.setdefault((step, hours), []).append(timing)

    for step, goal in steps.items():
        whole, tenth = (timings[step, hours] for hours in (lengths[0], lengths[-1]))
        yield from _results(step, goal, whole, tenth)
    words = set(re.findall(r"[\w-]+", " ".join(QUICK_STEPS | LONG_STEPS | REREADING_STEPS)))
    yield Result("Timed in no calendar", ", ".join(sorted({*COMMANDS, *public_names} - words)))


def _results(step: str, goal: float, whole: list[Timing], tenth: list[Timing]) -> Iterator[Result]:
    def best(timings: list[Timing]) -> float:
        return min(t.seconds - t.listing if goal == PART else t.seconds for t in timings)

    measure = f"`{step if step[0].isupper() else f'geotweets {step}'}`"
    listing = min(t.listing for t in whole) if goal == PART else 0
    aside = f", and {listing:.2f} s for listing the whole" if listing else ""
    yield within(measure + aside, {"whole": best(whole), "tenth": best(tenth)}, goal)
    if step in LIMITS:
        yield under(f"{measure}, all told", min(whole).seconds, LIMITS[step])


def _round(archive: KeptArchive, scratch: Path, delivers: bool) -> dict[str, object]:
    """The values for the steps. The files of the `new` day are written if it `delivers`."""
    new = archive.value("SELECT date_trunc('day', max(hour)) + '1 day' FROM hour_status")
    if delivers:
        write_hours(archive.data_dir, [new + n * HOUR for n in range(24)])
    (scratch / "ids").write_text(f"{tweets_of(new + 9 * HOUR)[1].id}\n")
    day = LAST_HOUR.date() - timedelta(days=1)
    return {
        "new": new.date(),
        "day": day,
        "month": f"{day:%Y-%m}",
        "data": archive.data_dir,
        "path": cga_path(new),
        "id": tweets_of(new + 3 * HOUR)[1].id,
        "user": tweets_of(new + 15 * HOUR)[2].user,
        "ids": scratch / "ids",
        "scratch": scratch,
    }


def _time(archive: KeptArchive, step: str, values: dict[str, object]) -> Timing:
    listed = _seconds_listing(archive)
    started = time.perf_counter()
    if step[0].isupper():
        _psql(archive, step.format_map(values))
    else:
        words = [word.format_map(values) for word in step.split()]
        archive.geotweets(*words, may_alert=step.startswith(MAY_ALERT))
    return Timing(time.perf_counter() - started, _seconds_listing(archive) - listed)


def _seconds_listing(archive: KeptArchive) -> float:
    while archive.value(OTHER_CONNECTIONS):
        time.sleep(0.01)
    return float(archive.value(SECONDS_LISTING))


def _psql(archive: KeptArchive, statement: str) -> None:
    command = [str(archive.server.bin_dir / "psql"), "-XAt", "-d", archive.dsn, "-c", statement]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    require(not done.returncode, f"{statement} failed:\n{done.stderr}")
