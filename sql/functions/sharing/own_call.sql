CREATE OR REPLACE FUNCTION _own_call(p_call bigint, p_step name DEFAULT NULL)
RETURNS _calls
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
DECLARE
    v_call _calls;
BEGIN
    PERFORM _lock_out_install();
    SELECT * INTO v_call FROM _calls WHERE call_id = p_call AND who = session_user;
    IF NOT FOUND THEN
        RAISE 'call % has ended, or is not yours', p_call USING ERRCODE = 'insufficient_privilege';
    ELSIF v_call.step <> p_step THEN
        -- Each kind of call makes its own checks as it starts.
        RAISE 'call % is of another kind, and has no task for %', p_call, p_step USING ERRCODE = 'invalid_parameter_value';
    ELSIF v_call.version <> (SELECT version FROM settings) THEN
        RAISE 'geotweets was upgraded while this call ran' USING ERRCODE = 'GT001', HINT = 'Call it again.';
    END IF;
    PERFORM _prepare_staging();
    RETURN v_call;
END
$$;

COMMENT ON FUNCTION _own_call IS 'Every step of a call starts here, since an operator can call steps directly.';
