-- A job stops before a disk is full, and when its tasks keep failing. Running tasks finish, and no other begins.

-- Where room meets a job: stops it unless the disks have room for its running tasks and this batch.
CREATE OR REPLACE FUNCTION _has_room(p_job bigint, p_batch integer)
RETURNS boolean
LANGUAGE plpgsql
AS $$
DECLARE
    v_short text;
BEGIN
    -- While a task runs, the staging and the WAL each take about as much again as its rows.
    SELECT _short_disks(jsonb_build_object(
        'final_db', sum(db_bytes), 'staging', sum(db_bytes), 'WAL', sum(db_bytes), 'exports', sum(export_bytes)
    ))
    INTO v_short
    FROM (
        SELECT state, db_bytes, export_bytes FROM _tasks WHERE (job_id, state) = (p_job, 'taken')
        UNION ALL
        SELECT state, db_bytes, export_bytes FROM _tasks WHERE (job_id, state, batch) = (p_job, 'waiting', p_batch)
    ) AS running
    HAVING count(db_bytes) FILTER (WHERE state = 'waiting') > 0;

    UPDATE _jobs
    SET
        stopped_because = v_short,
        stop_hint = 'Make room, or lower settings.min_free_gb, and call again. Finished work stays.'
    WHERE job_id = p_job AND v_short IS NOT NULL;
    RETURN v_short IS NULL;
END
$$;

-- Counts the failures in a row, on whichever connections. True once the job is stopped.
CREATE OR REPLACE FUNCTION _count_failures(p_job bigint, p_has_failed boolean)
RETURNS boolean
LANGUAGE sql
AS $$
    UPDATE _jobs SET failures_in_a_row = CASE WHEN p_has_failed THEN failures_in_a_row + 1 ELSE 0 END
    WHERE job_id = p_job;
    UPDATE _jobs
    SET
        stopped_because = format('%s hours in a row failed for a cause that is not their files''', failures_in_a_row),
        stop_hint = 'Remove the cause, and call again. Finished work stays.'
    WHERE job_id = p_job AND failures_in_a_row >= 20 AND stopped_because IS NULL;
    SELECT p_has_failed AND stopped_because IS NOT NULL FROM _jobs WHERE job_id = p_job;
$$;

-- Words the error of a job that was stopped with tasks left.
CREATE OR REPLACE FUNCTION _note_stop(p_job _jobs)
RETURNS void
LANGUAGE plpgsql
AS $$
DECLARE
    v_problem text;
BEGIN
    SELECT
        format(
            'stopped with %s of %s %s left: %s', count(*), split_part(max(progress), '/', 2),
            CASE WHEN count(hour) > 0 THEN 'hours' ELSE 'tasks' END, p_job.stopped_because
        ) || concat(
            '. The rest needs about ' || pg_size_pretty(sum(coalesce(db_growth, db_bytes))) || ' in the database',
            ' and ' || pg_size_pretty(nullif(sum(coalesce(export_growth, export_bytes)), 0)) || ' for exports'
        )
    INTO v_problem
    FROM _tasks
    WHERE job_id = p_job.job_id AND state < 'done';

    INSERT INTO _history (action, detail, hint) VALUES ('stop', v_problem, p_job.stop_hint);
    PERFORM _note_problem(p_job.job_id, v_problem, p_job.stop_hint);
    PERFORM _note_unfinished_hours(p_job.job_id, min(step))
    FROM _tasks WHERE job_id = p_job.job_id AND state < 'done';
END
$$;

-- Has the job end in an error that lists the hours in which this step did not succeed. False if there are none.
CREATE OR REPLACE FUNCTION _note_unfinished_hours(p_job bigint, p_step name)
RETURNS boolean
LANGUAGE plpgsql
AS $$
BEGIN
    PERFORM _note_problem(
        p_job,
        concat_ws(
            chr(10),
            CASE max(total) WHEN 1 THEN '1 hour is unfinished:' ELSE max(total) || ' hours are unfinished:' END,
            string_agg(problem, chr(10) ORDER BY hour),
            CASE WHEN max(total) > count(*) THEN 'and more, which hour_status lists' END
        ),
        string_agg(DISTINCT hint, chr(10))
    ), _add_to_memo(p_job, jsonb_build_object('unfinished_hours', max(total)))
    FROM (
        SELECT hour, problem, hint, count(*) OVER () AS total FROM _tasks
        WHERE job_id = p_job AND state > 'done' AND step = p_step
        ORDER BY hour
        LIMIT 48
    ) AS shown
    HAVING count(*) > 0;
    RETURN FOUND;
END
$$;
