CREATE OR REPLACE FUNCTION _log_failure(p_call _calls, p_hour timestamp, p_state text, p_error text, p_hint text)
RETURNS _history
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
DECLARE
    v_hint text := coalesce(nullif(p_hint, ''), 'Remove the cause, and run the hour again.');
    v_attempt _history;
BEGIN
    -- A reprocess that fails on unchanged files leaves the hour as finished as it was.
    IF EXISTS (SELECT FROM pg_temp._changed_files WHERE hour = p_hour)
        OR EXISTS (SELECT FROM _hours WHERE hour = p_hour AND error IS NOT NULL) THEN
        INSERT INTO _hours (hour, state, error, hint, attempted_at)
        VALUES (p_hour, p_state, p_error, v_hint, clock_timestamp())
        ON CONFLICT (hour) DO UPDATE
        SET state = excluded.state, error = excluded.error, hint = excluded.hint, attempted_at = excluded.attempted_at;
    END IF;

    INSERT INTO _history (action, hour, state, detail, hint, pid)
    VALUES (
        CASE WHEN (p_call.arguments -> 'reprocess')::boolean THEN 'reprocess' ELSE 'run' END,
        p_hour, p_state, p_error, v_hint, p_call.pid
    )
    RETURNING * INTO v_attempt;
    RETURN v_attempt;
END
$$;

COMMENT ON FUNCTION _log_failure IS 'Records an hour as failed or held.';
