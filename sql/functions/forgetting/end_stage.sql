CREATE OR REPLACE FUNCTION _end_stage(p_call bigint)
RETURNS text
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
AS $$
DECLARE
    v_stages jsonb := (_own_call(p_call)).arguments -> 'stage_of_request';
    v_problem text;
BEGIN
    v_problem := (SELECT min(result ->> 'problem') FROM _tasks WHERE call_id = p_call);
    IF v_problem IS NULL AND NOT EXISTS (SELECT FROM _tasks WHERE call_id = p_call AND result IS NULL) THEN
        UPDATE _requests_to_forget SET stages_done = greatest(stages_done, (v_stages -> request::text)::integer)
        WHERE request IN (
            SELECT request FROM _requests_to_forget WHERE v_stages ? request::text ORDER BY request FOR UPDATE
        );
    END IF;
    DELETE FROM _calls WHERE call_id = p_call;
    RETURN _for_client(v_problem);
END
$$;

COMMENT ON FUNCTION _end_stage IS
'A step of forgetting: closes the call of a stage, and gives a problem if it had any.';
GRANT EXECUTE ON FUNCTION _end_stage TO geotweets_operator;
