CREATE OR REPLACE FUNCTION _run_workers(p_call bigint)
RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
AS $$
DECLARE
    v_command text;
    v_problem text;
BEGIN
    -- The deadlock detector cannot see that we wait for the workers, so we must hold no lock meanwhile.
    BEGIN
        v_command := _workers_command(p_call);
        RAISE SQLSTATE 'GT099';
    EXCEPTION WHEN SQLSTATE 'GT099' THEN
        NULL;
    END;
    IF v_command IS NULL THEN
        RETURN FALSE;
    END IF;

    BEGIN
        EXECUTE format(
            'COPY pg_temp._program_output (line) FROM PROGRAM %L (FORMAT csv, DELIMITER %L, QUOTE %L, ENCODING UTF8) '
            'WHERE _relay(line)', v_command, chr(1), chr(2)
        );
        DELETE FROM pg_temp._program_output RETURNING line::jsonb ->> 'message' INTO v_problem;
    EXCEPTION WHEN external_routine_exception THEN
        v_problem := 'their program failed';
    END;
    IF v_problem IS NULL THEN
        RETURN TRUE;
    END IF;

    RAISE WARNING 'working on one connection, as no workers can be started: %', _for_client(v_problem)
        USING HINT = '`geotweets doctor` gives the fix.';
    -- A worker may outlive its program for a moment. It must not take tasks with it when it goes.
    UPDATE _calls SET jobs = 1 WHERE call_id = p_call;
    UPDATE _tasks SET is_taken = FALSE WHERE call_id = p_call AND is_taken AND result IS NULL;
    RETURN FALSE;
END
$$;

COMMENT ON FUNCTION _run_workers IS 'Has other connections do a round of tasks. False if the rest is the caller''s.';
GRANT EXECUTE ON FUNCTION _run_workers TO geotweets_operator;
