CREATE OR REPLACE FUNCTION _caller_pid(p_call bigint)
RETURNS integer
LANGUAGE sql STABLE
RETURN coalesce(
    (
        SELECT pid FROM _calls
        WHERE call_id = p_call
    ),
    pg_backend_pid()
);

COMMENT ON FUNCTION _caller_pid IS 'The backend that waits for this call, or without one, our own.';
