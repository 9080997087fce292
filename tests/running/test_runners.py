"""One call shares its hours among connections that have the caller's rights, and no more."""

import json
import pwd

import pytest
from psycopg2.errors import InsufficientPrivilege, InvalidTransactionTermination, QueryCanceled

from geotweets.database import Database
from geotweets.installer import InstallOptions, install
from support.archive import Archive, wait_until
from support.deliveries import DAY, deliver, file_name, hour, tweet, tweets, write
from support.interference import Call, halted_before_logging
from support.outcomes import assert_as_if_freshly_loaded, failure, states
from support.servers import throwaway_server

SHARED = f"CALL run_day('{DAY}', 2)"
RUNNERS = """
    SELECT pid FROM pg_stat_activity
    WHERE application_name = 'geotweets runner' AND datname = current_database()
"""
# Notes what each connection that logs an hour is, and has.
WITNESS = """
    CREATE TABLE public.seen (pid integer, who name, role text, timeout text, other text);
    GRANT INSERT ON public.seen TO PUBLIC;
    CREATE FUNCTION public.see() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
        INSERT INTO public.seen VALUES (pg_backend_pid(), session_user, current_setting('role'),
            current_setting('statement_timeout'), current_setting('my.setting', TRUE));
        RETURN NULL;
    END $$;
    CREATE TRIGGER see AFTER INSERT ON _hours FOR EACH ROW EXECUTE FUNCTION public.see();
"""


def deliver_hours(archive, count=4):
    for number in range(count):
        deliver(archive, "sbg", hour(number), tweets([number, number + 1], f"sbg {number}"))
        deliver(archive, "cga", hour(number), tweets([number, 100 + number], f"cga {number}"))
    return archive


@pytest.fixture
def delivered(archive):
    archive.call(WITNESS)
    return deliver_hours(archive)


def test_runners_give_the_same_rows_exports_notices_and_error(delivered):
    write(delivered.data / file_name("sbg", hour(5)), b"not gzip")

    done = delivered.psql(SHARED, check=False)

    lines = done.stderr.splitlines()
    assert sorted(line[:31] for line in lines[:5]) == [
        *(f"NOTICE:  2020-09-11 0{number}:00 done:" for number in range(4)),
        "WARNING:  2020-09-11 05:00 fail",
    ]
    assert lines[5] == "ERROR:  1 hour is unfinished:"
    assert_as_if_freshly_loaded(delivered)
    assert delivered.value("SELECT count(DISTINCT pid) FROM history WHERE hour IS NOT NULL") == 1
    assert delivered.rows(RUNNERS) == delivered.rows("TABLE _jobs") == []


def test_each_notice_comes_as_its_hour_ends_and_the_caller_holds_no_lock(delivered):
    deliver(delivered, "sbg", hour(23), [tweet(1, at=hour(23))])
    ours = """
        SELECT locktype, relname FROM pg_locks LEFT JOIN pg_class ON oid = relation
        WHERE pid = %s AND (relpersistence <> 't' OR locktype = 'advisory')
            AND relname IS DISTINCT FROM 'pg_dist_partition'  -- Citus reads it for any statement.
    """
    with halted_before_logging(delivered, hour(23)), Database(delivered.dsn) as db:
        notices, locks, pid = [], [], db.connection.get_backend_pid()

        def on_notice(notice):
            notices.append(notice)
            if len(notices) == 1:
                locks.append(delivered.rows(ours, pid))
                db.connection.cancel()

        with db.live_notices(on_notice), pytest.raises(QueryCanceled):
            db.execute(SHARED)

    assert " done: " in notices[0]
    assert locks == [[]]


def test_a_runner_is_the_caller_in_its_role_and_has_none_of_its_settings(delivered, new_role):
    operator = new_role("geotweets_operator")
    person = new_role(operator)
    delivered.call(f"ALTER ROLE {person} SET my.setting = 'of the role'")
    connection = delivered.connect(person)
    connection.cursor().execute(f"SET ROLE {operator}; SET statement_timeout = '10min'")

    connection.cursor().execute(SHARED)

    assert set(delivered.rows("SELECT who, role, timeout, other FROM seen")) == {
        (person, operator, "0", None)
    }
    assert (connection.get_backend_pid(),) not in delivered.rows("SELECT pid FROM seen")
    assert delivered.rows("SELECT DISTINCT who FROM history WHERE hour IS NOT NULL") == [(person,)]


def test_a_runner_has_the_limits_of_the_callers_role_and_untranslated_notices(delivered, new_role):
    operator = new_role("geotweets_operator")
    delivered.call(f"ALTER ROLE {operator} SET temp_file_limit = '77MB'")
    delivered.call(f"ALTER DATABASE {delivered.name} SET lc_messages = 'C.UTF-8'")
    delivered.call("""
        ALTER TABLE public.seen
        ADD temp_files text DEFAULT current_setting('temp_file_limit'),
        ADD language text DEFAULT current_setting('lc_messages')
    """)

    delivered.connect(operator).cursor().execute(SHARED)

    assert set(delivered.rows("SELECT temp_files, language FROM seen")) == {("77MB", "C")}


def test_nobody_else_can_work_on_a_call(delivered, new_role):
    with halted_before_logging(delivered, hour(0)):
        call = Call(delivered, SHARED)
        [(number,)] = wait_until(lambda: delivered.rows("SELECT job_id FROM _jobs"))
        for role in ("geotweets_reader", "geotweets_operator"):
            cursor = delivered.connect(new_role(role)).cursor()
            for statement in (
                f"SELECT _run_runners({number})",
                f"CALL _work({number}, 1)",
                f"SELECT _take_batch({number})",
                f"SELECT _do_task({number}, 1)",
                f"SELECT _advance_job({number})",
                "UPDATE _tasks SET input = NULL",
            ):
                with pytest.raises(InsufficientPrivilege):
                    cursor.execute(statement)

    assert call.error() is None


def test_one_hour_or_none_takes_no_runner(archive):
    archive.call(WITNESS)
    deliver_hours(archive, 1).call(SHARED)

    assert archive.value("SELECT pid = pg_backend_pid() FROM seen")
    assert archive.call(SHARED) == ["NOTICE:  nothing new: all 2 files are loaded"]


def test_inside_a_transaction_the_call_fails_first(delivered):
    with pytest.raises(InvalidTransactionTermination):
        delivered.connect().cursor().execute(f"BEGIN; {SHARED}")
    assert states(delivered) == {}
    assert "at least one job" in failure(delivered, f"CALL run_day('{DAY}', 0)")


def test_install_takes_its_turn_between_the_hours_of_runners(delivered):
    with halted_before_logging(delivered, hour(0)):
        call = Call(delivered, SHARED)
        wait_until((delivered.output / ".2020_09_11_00.draft").exists)
        lock = Call(delivered, "DO 'BEGIN LOCK settings; END'").wait_until_blocked()

    assert (lock.error(), call.error()) == (None, None)
    assert_as_if_freshly_loaded(delivered)


@pytest.mark.slow
def test_a_runner_that_is_terminated_ends_the_call_in_an_error(delivered):
    with halted_before_logging(delivered, hour(0)):
        call = Call(delivered, SHARED)
        wait_until((delivered.output / ".2020_09_11_00.draft").exists)
        delivered.call("SELECT pg_terminate_backend(pid) FROM running_hours")

        message = call.error().diag.message_primary
    assert "a runner was lost" in message and "CONTEXT" not in message
    assert delivered.rows(RUNNERS) == []
    delivered.call(SHARED)
    assert_as_if_freshly_loaded(delivered)


def test_small_hours_share_one_feeder_and_commit_one_by_one(delivered):
    delivered.call("""
        CREATE TABLE public.fed (hours bigint, transaction xid8);
        GRANT INSERT ON public.fed TO PUBLIC;
        CREATE OR REPLACE FUNCTION public.see() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            INSERT INTO public.fed
            SELECT count(DISTINCT hour), pg_current_xact_id() FROM pg_temp._fed_files;
            RETURN NULL;
        END $$
    """)

    delivered.call(f"CALL run_day('{DAY}')")

    assert delivered.rows("SELECT hours FROM fed ORDER BY transaction") == [(4,), (3,), (2,), (1,)]
    assert delivered.value("SELECT count(DISTINCT transaction) FROM fed") == 4


@pytest.mark.slow
def test_history_keeps_a_failure_after_it_is_mended(archive):
    path = deliver(archive, "sbg", hour(0), tweets(range(3)))
    path.write_bytes(path.read_bytes()[:-4])
    failure(archive, SHARED)
    archive.call("CALL accept_file(%s)", file_name("sbg", hour(0)))
    archive.call(SHARED)
    deliver(archive, "sbg", hour(0), [])
    archive.call(f"CALL reprocess('{DAY}')")

    entries = json.loads(archive.cli("history", DAY, "--json").stdout)

    assert [(each["action"], each["state"], each["removed"]) for each in entries] == [
        ("run", "failed", None),
        ("accept", None, None),
        ("run", "done", 0),
        ("reprocess", "done", 3),
    ]
    assert {each["who"] for each in entries} == {"postgres"}


@pytest.mark.slow
def test_runners_connect_by_peer_and_the_call_works_alone_where_they_cannot(folder):
    with throwaway_server() as server:
        archive = deliver_hours(Archive(server, "postgres", folder))
        with Database(archive.dsn) as db:
            install(db, InstallOptions(archive.data, archive.output, jobs=2))
        archive.call("SET search_path = geotweets")
        archive.call(WITNESS)
        runners = "SELECT ok, fix FROM doctor() WHERE subject = 'runners'"

        def authenticate(method):
            (server.data_dir / "pg_hba.conf").write_text(f"local all all {method}\n")
            archive.call("SELECT pg_reload_conf()")

        authenticate("scram-sha-256")
        wait_until(lambda: not archive.rows(runners)[0][0])
        assert "pg_hba.conf" in archive.rows(runners)[0][1]
        warnings = [each for each in archive.call(SHARED) if each.startswith("WARNING")]
        assert len(warnings) == 1 and "working on one connection" in warnings[0]
        assert_as_if_freshly_loaded(archive)

        # Root's server runs in a namespace, where it has the name of user 65534.
        owner = server.home.stat().st_uid
        os_user = pwd.getpwuid(owner or 65534).pw_name
        (server.data_dir / "pg_ident.conf").write_text(f"server {os_user} postgres\n")
        authenticate("peer map=server")
        wait_until(lambda: archive.rows(runners)[0][0])
        archive.call("TRUNCATE public.seen")
        archive.call(f"CALL reprocess('{DAY}')")
        assert archive.value("SELECT bool_and(pid <> pg_backend_pid()) FROM public.seen")
        archive.disconnect()


@pytest.mark.slow
def test_runners_count_toward_the_callers_connection_limit(delivered, new_role):
    operator = new_role("geotweets_operator")
    delivered.call(f"ALTER ROLE {operator} CONNECTION LIMIT 3")

    delivered.connect(operator).cursor().execute(f"CALL run_day('{DAY}', 4)")

    assert delivered.value("SELECT count(DISTINCT pid) FROM seen") <= 2
    assert_as_if_freshly_loaded(delivered)


def test_a_runner_that_outlives_its_program_takes_no_more_hours(delivered):
    """It would die with them at its next notice, and the call would succeed without them."""
    number = delivered.value("SELECT _open_job('run', 2, _day_span(%s, %s))", DAY, DAY)
    delivered.call("SELECT _advance_job(%s) FROM generate_series(1, 3)", number)  # It has tasks.
    delivered.call("UPDATE settings SET feeder_command = 'false'::text || feeder_command")
    assert not delivered.value("SELECT _run_runners(%s)", number)
    delivered.call("UPDATE settings SET feeder_command = feeder_command[2:]")

    survivor = delivered.connect().cursor()
    survivor.execute("SELECT tasks FROM _take_batch(%s)", [number])

    assert survivor.fetchall() == [(None,)]
    assert delivered.value("SELECT tasks FROM _take_batch(%s)", number)
