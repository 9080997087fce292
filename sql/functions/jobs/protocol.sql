-- Every call that commits as it goes is a job. A job is a list of stages. A stage runs once, on the caller's
-- connection, and may add tasks. Several connections share those, one transaction a task, before the next stage.
--
--     a stage is   _name(p_job _jobs) RETURNS void
--     a step is    _name(p_task _tasks) RETURNS _outcome, and does one task
--
-- calls/kinds.sql lists the stages of each kind of job, and calls/loops.sql has the procedures that commit.
-- Those can have no rights of their own, so operators may call the functions that they call. Each of these checks
-- whose job it is, and only they may call a stage or a step.

-- Runs the next stage, once no task is left. Closes the job if there is none, or if it was stopped.
CREATE OR REPLACE FUNCTION _advance_job(
    p_job bigint, OUT has_tasks boolean, OUT is_closed boolean, OUT error text, OUT hint text
)
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
SET jit = off
SET work_mem = '64MB'
AS $$
DECLARE
    v_job _jobs := _own_job(p_job);
BEGIN
    is_closed := FALSE;
    has_tasks := EXISTS (SELECT FROM _tasks WHERE job_id = p_job AND state < 'done');
    IF has_tasks AND v_job.stopped_because IS NOT NULL THEN
        PERFORM _note_stop(v_job);
    ELSIF EXISTS (SELECT FROM _tasks WHERE job_id = p_job AND state = 'taken') THEN
        RAISE 'a connection took tasks and did not finish them' USING ERRCODE = 'GT001', HINT = 'Call again.';
    ELSIF has_tasks THEN
        RETURN;
    ELSIF v_job.stages <> '{}' THEN
        UPDATE _jobs
        SET stages = stages[2:], stage_started_at = clock_timestamp(), stopped_because = NULL, failures_in_a_row = 0
        WHERE job_id = p_job;
        BEGIN
            EXECUTE format('SELECT %I($1)', v_job.stages[1]) USING v_job;
            has_tasks := EXISTS (SELECT FROM _tasks WHERE job_id = p_job AND state = 'waiting');
            RETURN;
        EXCEPTION WHEN OTHERS THEN
            -- This error must not take the place of an earlier one, such as that of a failed hour.
            IF v_job.problems = '{}' THEN
                RAISE;
            END IF;
            GET STACKED DIAGNOSTICS hint = PG_EXCEPTION_HINT;
            PERFORM _note_problem(p_job, SQLERRM, nullif(hint, ''));
        END;
    END IF;

    SELECT TRUE, _for_client(array_to_string(problems, chr(10))), _for_client(array_to_string(hints, chr(10)))
    INTO is_closed, error, hint
    FROM _jobs WHERE job_id = p_job;
    PERFORM _log_end(p_job);
    PERFORM _close_job();
END
$$;
GRANT EXECUTE ON FUNCTION _advance_job TO geotweets_operator;

-- Gives this connection the next tasks of a job, or none.
CREATE OR REPLACE FUNCTION _take_batch(p_job bigint, OUT step name, OUT tasks integer[])
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
AS $$
DECLARE
    v_is_stopped boolean;
    v_batch integer;
BEGIN
    PERFORM _own_job(p_job);
    SELECT stopped_because IS NOT NULL OR connections = 1 AND pid <> pg_backend_pid() INTO v_is_stopped
    FROM _jobs WHERE job_id = p_job FOR NO KEY UPDATE;
    v_batch := (SELECT min(batch) FROM _tasks WHERE job_id = p_job AND state = 'waiting');
    IF v_is_stopped OR v_batch IS NULL OR NOT _has_room(p_job, v_batch) THEN
        RETURN;
    END IF;

    WITH taken AS (
        UPDATE _tasks SET state = 'taken', taken_by = pg_backend_pid()
        WHERE (job_id, state, batch) = (p_job, 'waiting', v_batch)
        RETURNING *
    )
    SELECT min(taken.step), array_agg(task ORDER BY task) INTO step, tasks FROM taken;
END
$$;
GRANT EXECUTE ON FUNCTION _take_batch TO geotweets_operator;

-- The dispatcher: does a task that this connection has taken, and records its outcome.
CREATE OR REPLACE FUNCTION _do_task(
    p_job bigint, p_task integer, OUT notice text, OUT warning text, OUT must_stop boolean
)
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
SET jit = off
SET work_mem = '64MB'
AS $$
DECLARE
    v_job _jobs := _own_job(p_job);
    v_task _tasks := (SELECT t FROM _tasks AS t WHERE (job_id, task) = (p_job, p_task));
    v_outcome _outcome;
BEGIN
    IF (v_task.state = 'taken' AND v_task.taken_by = pg_backend_pid()) IS NOT TRUE THEN
        RAISE 'this connection has not taken task %', p_task USING ERRCODE = 'insufficient_privilege';
    END IF;
    UPDATE pg_temp._staging SET job_id = p_job;
    EXECUTE format('SELECT * FROM %I($1)', v_task.step)
    INTO v_outcome.state, v_outcome.news, v_outcome.hint, v_outcome.output, v_outcome.problem USING v_task;
    UPDATE pg_temp._staging SET job_id = NULL;

    v_outcome.state := coalesce(v_outcome.state, 'done');
    IF v_outcome.state = 'waiting' THEN  -- The step has postponed it, so it goes behind all others.
        UPDATE _tasks SET state = 'waiting', was_postponed = TRUE, batch = (1 << 30) + task
        WHERE (job_id, task) = (p_job, p_task);
        RETURN;
    END IF;
    UPDATE _tasks
    SET state = v_outcome.state, hint = v_outcome.hint, output = v_outcome.output,
        problem = CASE WHEN v_outcome.state > 'done' THEN coalesce(v_outcome.problem, v_outcome.news) END
    WHERE (job_id, task) = (p_job, p_task);

    IF v_outcome.state = 'failed' OR v_outcome.state = 'done' AND v_job.failures_in_a_row > 0 THEN
        must_stop := _count_failures(p_job, p_has_failed => v_outcome.state = 'failed');
    END IF;
    IF v_job.is_scheduled THEN
        RETURN;
    ELSIF v_outcome.state = 'done' THEN
        notice := _for_client(v_outcome.news);
    ELSE
        warning := _for_client(v_outcome.news);
    END IF;
END
$$;
GRANT EXECUTE ON FUNCTION _do_task TO geotweets_operator;

CREATE OR REPLACE FUNCTION _own_job(p_job bigint)
RETURNS _jobs
LANGUAGE plpgsql
AS $$
DECLARE
    v_job _jobs;
BEGIN
    PERFORM _lock_out_install();
    SELECT * INTO v_job FROM _jobs WHERE job_id = p_job AND who = session_user;
    IF NOT FOUND THEN
        RAISE 'job % has ended, or is not yours', p_job USING ERRCODE = 'insufficient_privilege';
    ELSIF v_job.version <> (SELECT version FROM settings) THEN
        RAISE 'geotweets was upgraded while this call ran' USING ERRCODE = 'GT001', HINT = 'Call it again.';
    ELSIF v_job.is_scheduled THEN
        -- Nobody reads pg_cron's notices, and its background process stalls once 64 kB of them are unread.
        SET LOCAL client_min_messages = error;
    END IF;
    PERFORM _prepare_staging();
    RETURN v_job;
END
$$;

-- Deletes this connection's job, and those that a cancel or a lost connection has left.
CREATE OR REPLACE FUNCTION _close_job()
RETURNS void
LANGUAGE sql
AS $$
    SELECT _clear_staging(), pg_stat_clear_snapshot();
    DELETE FROM _jobs WHERE job_id IN (
        SELECT job_id FROM _jobs
        WHERE pid = pg_backend_pid() OR pid NOT IN (SELECT a.pid FROM pg_stat_activity AS a)
        FOR UPDATE SKIP LOCKED
    );
$$;

-- The rest is for stages and steps to call.

-- One connection does the tasks of a batch, in order. A task without a batch is one by itself.
CREATE OR REPLACE FUNCTION _add_tasks(p_job bigint, p_step name, p_tasks _new_task[])
RETURNS void
LANGUAGE sql
AS $$
    INSERT INTO _tasks (job_id, step, task, batch, progress, hour, input, db_bytes)
    SELECT
        p_job, p_step, earlier.tasks + ordinality,
        earlier.tasks + dense_rank() OVER (ORDER BY coalesce(batch, ordinality)),
        ordinality || '/' || cardinality(p_tasks), hour, input, db_bytes
    FROM
        unnest(p_tasks) WITH ORDINALITY,
        (SELECT coalesce(max(task), 0) FROM _tasks WHERE job_id = p_job) AS earlier (tasks);
$$;

-- Has these stages come again, before the rest.
CREATE OR REPLACE FUNCTION _repeat_stages(p_job bigint, p_stages name[])
RETURNS void
LANGUAGE sql
AS $$
    UPDATE _jobs SET stages = p_stages || stages WHERE job_id = p_job;
$$;

-- Leaves out these stages, or without a list all that are left.
CREATE OR REPLACE FUNCTION _skip_stages(p_job bigint, p_stages name[] DEFAULT NULL)
RETURNS void
LANGUAGE sql
AS $$
    UPDATE _jobs SET stages = ARRAY(SELECT stage FROM unnest(stages) AS stage WHERE stage <> ALL (p_stages))
    WHERE job_id = p_job;
$$;

-- Leaves something for a later stage or a task.
CREATE OR REPLACE FUNCTION _add_to_memo(p_job bigint, p_memo jsonb)
RETURNS void
LANGUAGE sql
AS $$
    UPDATE _jobs SET memo = memo || p_memo WHERE job_id = p_job;
$$;

-- The job goes on, but will end in an error that says this.
CREATE OR REPLACE FUNCTION _note_problem(p_job bigint, p_problem text, p_hint text)
RETURNS void
LANGUAGE sql
AS $$
    UPDATE _jobs SET problems = problems || p_problem, hints = hints || p_hint WHERE job_id = p_job;
$$;

-- The job whose task this connection is doing. All is NULL where a DBA has called a step of the hour by hand.
CREATE OR REPLACE FUNCTION _current_job()
RETURNS _jobs
LANGUAGE plpgsql STABLE
AS $$
BEGIN
    RETURN (SELECT j FROM _jobs AS j WHERE job_id = (SELECT job_id FROM pg_temp._staging));
END
$$;
