"""Each alert's fix ends it, when a reader follows it with the role that it names."""

import re
import shlex
import shutil
from datetime import UTC, datetime, timedelta

import pytest

from support.archive import geotweets
from support.deliveries import deliver, hour, tweet, tweets
from support.forgetting import forget, ledger_files
from support.outcomes import failure

RUN = "CALL run_range()"
LATELY = datetime.now(UTC).replace(minute=0, second=0, microsecond=0, tzinfo=None) - timedelta(1)
CAUSES = {}


def cause(bring_about):
    """Each raises the alert of its name, and after a `yield` does what the fix leaves to hands."""
    CAUSES[bring_about.__name__] = bring_about
    return bring_about


def arrive(archive, feed, hours_ago, *more):
    at = LATELY - timedelta(hours=hours_ago)
    return deliver(archive, feed, at, [tweet(ord(feed[0]), at=at), *more])


def alerts(cursor):
    cursor.execute("SELECT code, fix FROM alerts()")
    return dict(cursor.fetchall())


@cause
def failed_run(archive):
    shutil.move(archive.data, archive.folder / "away")
    failure(archive, RUN)
    yield
    shutil.move(archive.folder / "away", archive.data)


@cause
def overdue_run(archive):
    archive.call("INSERT INTO schedule VALUES ('0 6 * * *', 1, 1, FALSE, 'someone')")
    archive.call("UPDATE schedule SET since = now() - interval '2 days'")
    yield
    archive.call("CALL run_scheduled()")


@cause
def export_folder(archive):
    (archive.output / ".geotweets-owner").write_text("another\nthe old primary\n")
    yield


@cause
def data_folder(archive):
    shutil.rmtree(archive.data / "sbg")
    yield
    (archive.data / "sbg").mkdir()
    (archive.data / "sbg/.keep").touch()


@cause
def low_disk(archive):
    archive.call("UPDATE settings SET min_free_gb = 1e6")
    yield
    archive.call("UPDATE settings SET min_free_gb = 0")


@cause
def stale(archive):
    archive.call("UPDATE _files SET newest_hour = newest_hour - interval '9 days'")
    yield
    arrive(archive, "sbg", -1)
    archive.call(RUN)


@cause
def stale_feed(archive):
    arrive(archive, "cga", 24 * 9)
    archive.call(RUN)
    yield
    arrive(archive, "cga", 0)


@cause
def recent_gaps(archive):
    arrive(archive, "sbg", 2)
    archive.call(RUN)
    yield
    arrive(archive, "sbg", 1)


@cause
def failed_hours(archive):
    arrive(archive, "sbg", 1).write_bytes(b"no gzip")
    failure(archive, RUN)
    yield
    arrive(archive, "sbg", 1)


@cause
def held_hours(archive):
    deliver(archive, "sbg", LATELY, [tweet(1, at=LATELY)])
    failure(archive, RUN)
    yield


@cause
def missing_month(archive):
    archive.call(f"DROP TABLE final_db_{LATELY:%Y_%m}")
    failure(archive, RUN)
    yield


@cause
def lost_files(archive):
    path = deliver(archive, "sbg", hour(0), [tweet(1)])
    archive.call(RUN)
    archive.call("CALL retire_month('2020-09-01')")
    shutil.move(path, archive.folder / "backup")
    yield
    shutil.move(archive.folder / "backup", path)


@cause
def unfinished_erasure(archive):
    archive.call("SELECT _ask_to_forget('{1}', NULL)")
    yield


@cause
def undone_erasure(archive):
    forget(archive, 1)
    archive.call("TRUNCATE _requests_to_forget CASCADE")  # As a recovery leaves it.
    yield


@cause
def returned_exports(archive):
    deliver(archive, "sbg", hour(0), tweets([1, 2]))
    archive.call(RUN)
    backup = shutil.copy2(archive.output / "2020_09_11_00.csv", archive.folder)
    forget(archive, 1)
    shutil.copy2(backup, archive.output)
    yield


@cause
def no_ledger(archive):
    forget(archive, 1)
    for path in ledger_files(archive):
        path.unlink()
    yield
    archive.call(RUN)


@cause
def lost_requests(archive):
    archive.call("UPDATE _export_claim SET lost_owner = 'the old primary'")
    yield


@cause
def locked(archive):
    holder = archive.connect().cursor()
    holder.execute("BEGIN; LOCK TABLE final_db")
    yield
    holder.execute("ROLLBACK")


@cause
def rejects(archive):
    arrive(archive, "sbg", 0, b"torn\n")
    archive.call(RUN)
    yield
    arrive(archive, "sbg", 0)


@cause
def old_pending_hours(archive):
    deliver(archive, "sbg", hour(0), tweets([1]))
    yield


@cause
def ignored_files(archive):
    path = archive.data / f"cga/{LATELY:%Y_%m_%d_%H}.csv.zip"
    path.touch()
    yield
    path.unlink()


def test_every_alert_has_a_cause_here(archive):
    codes = {code for (code,) in archive.rows("SELECT code FROM _alert_kinds()")}
    assert codes - CAUSES.keys() == {"paused_recovery"}  # test_recovery.py has that one.


@pytest.mark.slow
@pytest.mark.one_server("some causes need every table on one server")
@pytest.mark.parametrize("code", CAUSES)
def test_the_fix_ends_the_alert(archive, new_role, code):
    arrive(archive, "sbg", 0)
    archive.call(RUN)
    reader = new_role("geotweets_reader")
    monitor = archive.connect(reader).cursor()
    steps = CAUSES[code](archive)
    next(steps)
    fix = alerts(monitor)[code]
    if code.endswith("_hours") and "status" in fix:
        monitor.execute("SELECT hint FROM hour_status WHERE state = 'held'")
        fix += "".join(f" {hint}" for (hint,) in monitor)
    next(steps, None)

    role = "postgres" if "superuser" in fix else reader
    role = new_role("geotweets_operator") if "an operator" in fix else role
    for statement in re.findall(r"CALL [\w.]+\(.*?\)|SELECT .*?;", fix):
        archive.connect(role).cursor().execute(statement)
    commands = re.findall(r"`geotweets (.*?)`", fix)
    for command in commands + ["backfill"] * ("repeat the run" in fix and code != "held_hours"):
        done = geotweets(
            "--dsn", archive.server.dsn(archive.name, role), *shlex.split(command), check=False
        )
        assert done.returncode == 0 or "pg_cron" in done.stdout, done.stdout + done.stderr

    assert alerts(monitor).keys() <= {"recent_gaps"} - {code}


def test_a_full_disk_is_an_alert_and_no_error(archive):
    archive.call("""
        CREATE FUNCTION public.fill() RETURNS event_trigger LANGUAGE plpgsql AS $$
        BEGIN
            IF nextval('public.tables') > current_setting('test.room')::integer THEN
                RAISE disk_full USING MESSAGE = 'could not extend file';
            END IF;
        END $$;
        CREATE SEQUENCE public.tables;
        GRANT ALL ON public.tables TO PUBLIC;
        CREATE EVENT TRIGGER fill ON ddl_command_start WHEN TAG IN ('CREATE TABLE')
        EXECUTE FUNCTION public.fill();
        SET test.room = 1000;
        SELECT status()
    """)
    needed = archive.value("SELECT last_value FROM public.tables")
    for room in (0, needed // 2, needed - 1):
        archive.call(f"SELECT setval('public.tables', 1, FALSE); SET test.room = {room}")
        found = {each["code"]: each for each in archive.value("SELECT status()")["alert_details"]}
        assert found.keys() == {"stale", "low_disk"}
        assert found["low_disk"]["message"] == "the database's disk is full: could not extend file"
