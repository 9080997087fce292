CREATE OR REPLACE FUNCTION _end_stage(p_call bigint)
RETURNS text
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
AS $$
DECLARE
    v_problem text;
BEGIN
    PERFORM _own_call(p_call);
    v_problem := (SELECT min(result ->> 'problem') FROM _tasks WHERE call_id = p_call);
    DELETE FROM _calls WHERE call_id = p_call;
    RETURN _for_client(v_problem);
END
$$;

COMMENT ON FUNCTION _end_stage IS
'A step of forgetting: closes the call of a stage, and gives a problem if it had any.';
GRANT EXECUTE ON FUNCTION _end_stage TO geotweets_operator;
