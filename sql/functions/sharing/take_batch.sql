CREATE OR REPLACE FUNCTION _take_batch(p_call bigint, OUT step name, OUT tasks integer[])
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
AS $$
BEGIN
    step := (_own_call(p_call)).step;
    PERFORM FROM _calls WHERE call_id = p_call FOR NO KEY UPDATE;
    WITH taken AS (
        UPDATE _tasks SET is_taken = TRUE
        WHERE call_id = p_call AND NOT is_taken
            AND batch = (SELECT min(batch) FROM _tasks WHERE call_id = p_call AND NOT is_taken)
        RETURNING task
    )
    SELECT array_agg(task ORDER BY task) INTO tasks FROM taken;
END
$$;

COMMENT ON FUNCTION _take_batch IS 'Gives this connection the next tasks of a call, or none.';
GRANT EXECUTE ON FUNCTION _take_batch TO geotweets_operator;
