CREATE OR REPLACE FUNCTION _workers_command(p_call bigint)
RETURNS text
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
DECLARE
    v_wanted integer := (_own_call(p_call)).jobs;
    v_jobs integer;
BEGIN
    v_jobs := least(
        v_wanted,
        (SELECT count(DISTINCT batch) FROM _tasks WHERE call_id = p_call AND NOT is_taken),
        _free_connections()
    );
    -- Role 10 is the superuser that initdb made, whom the server's OS user can usually connect as.
    RETURN CASE WHEN v_jobs > 1 AND NOT _has_stopped(p_call) THEN _piped(_program(
        'workers', current_database(), pg_get_userbyid(10), session_user, current_setting('role'),
        current_schema(), p_call::text, v_jobs::text
    )) END;
END
$$;

COMMENT ON FUNCTION _workers_command IS 'Starts workers with the caller''s rights. NULL if one connection will do.';
