CREATE OR REPLACE FUNCTION _open_call(p_step name, p_jobs integer, p_arguments jsonb DEFAULT '{}')
RETURNS _calls
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
DECLARE
    v_call _calls;
BEGIN
    IF p_jobs < 1 THEN
        RAISE 'a call needs at least one job' USING ERRCODE = 'invalid_parameter_value';
    END IF;
    PERFORM _lock_out_install();
    PERFORM _prepare_staging();

    -- A call that was cancelled or cut off has left its rows.
    PERFORM pg_stat_clear_snapshot();
    DELETE FROM _calls WHERE call_id IN (
        SELECT call_id FROM _calls
        WHERE pid = pg_backend_pid() OR pid NOT IN (SELECT a.pid FROM pg_stat_activity AS a)
        FOR UPDATE SKIP LOCKED
    );

    INSERT INTO _calls (step, arguments, jobs, version)
    SELECT p_step, p_arguments, coalesce(p_jobs, jobs), version FROM settings
    RETURNING * INTO v_call;
    RETURN v_call;
END
$$;

COMMENT ON FUNCTION _open_call IS 'Starts a call. Insert its rows into _tasks, and CALL _share_tasks.';
