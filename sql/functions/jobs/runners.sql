-- Runners are the further connections of a job. programs/runners.py opens them, and each calls _work.

-- Has other connections do a round of tasks. False if the rest is the caller's.
CREATE OR REPLACE FUNCTION _run_runners(p_job bigint)
RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
AS $$
DECLARE
    v_job _jobs;
    v_command text;
    v_problem text;
BEGIN
    -- The deadlock detector cannot see that we wait for the runners, so we must hold no lock meanwhile.
    BEGIN
        v_job := _own_job(p_job);
        IF v_job.connections > 1 AND v_job.stopped_because IS NULL THEN
            v_command := _runners_command(v_job);
        END IF;
        PERFORM _roll_back();
    EXCEPTION WHEN SQLSTATE 'GT099' THEN
        IF v_command IS NULL THEN
            RETURN FALSE;
        END IF;
    END;

    BEGIN
        PERFORM _copy_lines(v_command, p_where => '_relay(line)');
        DELETE FROM pg_temp._program_output RETURNING line::jsonb ->> 'message' INTO v_problem;
    EXCEPTION WHEN external_routine_exception THEN
        v_problem := 'their program failed';
    END;
    IF v_problem IS NULL THEN
        RETURN TRUE;
    END IF;

    RAISE WARNING 'working on one connection, as no runners can be started: %', _for_client(v_problem)
        USING HINT = '`geotweets doctor` gives the fix.';
    -- A runner may outlive its program for a moment. It must take no further task, which it would never finish.
    UPDATE _jobs SET connections = 1 WHERE job_id = p_job;
    UPDATE _tasks SET state = 'waiting' WHERE job_id = p_job AND state = 'taken';
    RETURN FALSE;
END
$$;
GRANT EXECUTE ON FUNCTION _run_runners TO geotweets_operator;

-- Starts runners with the caller's rights and limits. NULL if one connection will do.
CREATE OR REPLACE FUNCTION _runners_command(p_job _jobs)
RETURNS text
LANGUAGE plpgsql
AS $$
DECLARE
    v_runners integer := least(
        p_job.connections,
        (SELECT count(DISTINCT batch) FROM _tasks WHERE job_id = p_job.job_id AND state = 'waiting'),
        _free_connections()
    );
    -- Runners need no statement_timeout: the caller's ends its wait, which stops them too.
    v_limits jsonb := (
        SELECT jsonb_object_agg(name, current_setting(name))
        FROM unnest(ARRAY[
            'temp_file_limit', 'temp_tablespaces', 'lock_timeout', 'work_mem', 'maintenance_work_mem',
            'hash_mem_multiplier', 'max_parallel_workers_per_gather', 'max_parallel_maintenance_workers'
        ]) AS name
    );
BEGIN
    -- Role 10 is the superuser that initdb made, whom the server's OS user can usually connect as.
    RETURN CASE WHEN v_runners > 1 THEN _program(
        'runners', current_database(), pg_get_userbyid(10), session_user, current_setting('role'), v_limits::text,
        current_schema(), p_job.job_id::text, v_runners::text
    ) END;
END
$$;

-- How many more connections the caller may open. Runners connect as a superuser, whom the server would not limit.
CREATE OR REPLACE FUNCTION _free_connections()
RETURNS integer
LANGUAGE sql
SET search_path FROM CURRENT
AS $$
    SELECT pg_stat_clear_snapshot();
    SELECT least(
        current_setting('max_connections')::integer - current_setting('superuser_reserved_connections')::integer
        - coalesce(current_setting('reserved_connections', TRUE)::integer, 0) - used.in_all,
        CASE WHEN NOT r.rolsuper THEN nullif(r.rolconnlimit, -1) - used.by_caller END,
        CASE WHEN NOT r.rolsuper THEN nullif(d.datconnlimit, -1) - used.here END
    )
    FROM pg_roles AS r, pg_database AS d, (
        SELECT
            count(datid),
            count(datid) FILTER (WHERE usename = session_user),
            count(datid) FILTER (WHERE datname = current_database())
        FROM pg_stat_activity
    ) AS used (in_all, by_caller, here)
    WHERE r.rolname = session_user AND d.datname = current_database();
$$;

-- Passes on a runner's notice or error at once. True if no runner could connect.
CREATE OR REPLACE FUNCTION _relay(p_line text)
RETURNS boolean
LANGUAGE plpgsql
AS $$
DECLARE
    v_said jsonb := CASE WHEN starts_with(p_line, '{') THEN p_line::jsonb END;  -- The rest is filler.
    v_message text := _for_client(v_said ->> 'message');
BEGIN
    IF v_said ->> 'level' = 'NOTICE' THEN
        RAISE NOTICE '%', v_message;
    ELSIF v_said ->> 'level' = 'WARNING' THEN
        RAISE WARNING '%', v_message;
    ELSIF v_said ->> 'level' = 'ERROR' THEN
        RAISE '%', v_message USING
            ERRCODE = v_said ->> 'code',
            HINT = coalesce(_for_client(v_said ->> 'hint'), 'Finished work stays. Call again for the rest.');
    END IF;
    RETURN v_said ->> 'level' = 'UNREACHABLE';
END
$$;
