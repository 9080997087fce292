"""An operator can call the job protocol directly, and must gain nothing by it."""

import pytest
from psycopg2.errors import InsufficientPrivilege

from support.deliveries import DAY, deliver, hour, tweet
from support.forgetting import forget
from support.jobs import advance, open_job
from support.outcomes import RUN_DAY, failure, lasting

STAGES_AND_STEPS = """
    SELECT proname, has_function_privilege('geotweets_operator', oid, 'EXECUTE') FROM pg_proc
    WHERE proargtypes[0] IN ('_jobs'::regtype, '_tasks'::regtype)
"""


@pytest.fixture
def operator(archive, new_role):
    for number in range(2):
        deliver(archive, "cga", hour(number), [tweet(number, f"text {number}")])
    return archive.connect(new_role("geotweets_operator")).cursor()


@pytest.fixture
def run(operator):
    """A run that has its tasks, and has done none."""
    job = open_job(operator, "run", f"_day_span('{DAY}', '{DAY}')")
    advance(operator, job, "_queue_loading", with_tasks=False)
    return job


def test_an_operator_may_call_no_stage_and_no_step(archive):
    may_call = dict(archive.rows(STAGES_AND_STEPS))
    assert {"_load_task", "_queue_loading"} <= may_call.keys() and not any(may_call.values())


def test_a_task_is_done_only_once_it_is_taken_and_only_once(operator, run):
    def refuses():
        with pytest.raises(InsufficientPrivilege, match="has not taken task 1"):
            operator.execute("SELECT _do_task(%s, 1)", [run])

    refuses()
    operator.execute("SELECT _take_batch(%s), _do_task(%s, 1)", [run, run])
    refuses()


def test_the_staging_does_not_show_the_next_hour_of_a_batch(archive, operator, run):
    forget(archive, 1)
    operator.execute("SELECT _take_batch(%s), _do_task(%s, 1)", [run, run])
    operator.execute("""
        CREATE FUNCTION pg_temp.tell(text) RETURNS boolean LANGUAGE plpgsql COST 0.001
        AS 'BEGIN RAISE NOTICE ''%'', $1; RETURN TRUE; END'
    """)

    for view in ("cga_table", "merged_table"):
        operator.execute(f"SELECT * FROM {view} WHERE pg_temp.tell(tweet_text)")
        assert operator.fetchall() == []
    assert "text 1" not in str(operator.connection.notices)


def test_an_import_that_an_operator_opens_does_nothing(archive, operator):
    archive.call("INSERT INTO _imports VALUES ('old', 7)")
    operator.execute("""CALL _run_job(_open_job('import', 1, NULL, '{"source": "old"}'))""")
    assert archive.rows("TABLE _imports") == [("old", 7)]


def test_a_call_that_is_refused_for_its_arguments_changes_nothing(archive, operator):
    archive.call(RUN_DAY)
    archive.call("CREATE TABLE public.old AS TABLE final_db")
    looks = ["TABLE settings", "TABLE history", "TABLE _requests_to_forget", "TABLE _imports"]
    before = lasting(archive), [archive.rows(look) for look in looks]
    calls = ["forget_tweets('{1}', 0)", "forget_users('{42}', 0)", "refresh_metrics(TRUE, 0)"]
    calls += [f"{name}('{DAY}', p_jobs => 0)" for name in ("reprocess", "run_verify", "run_day")]
    calls += [f"{name}_month('{DAY}', 0)" for name in ("retire", "restore")]

    for call in [*calls, "import_table('public.old', p_jobs => 0)"]:
        assert "at least one job" in failure(archive, f"CALL {call}")
    archive.call(RUN_DAY)

    assert (lasting(archive), [archive.rows(look) for look in looks]) == before
