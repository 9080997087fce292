CREATE OR REPLACE FUNCTION _take_batch(p_call bigint, OUT step name, OUT tasks integer[])
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
AS $$
DECLARE
    v_is_stopped boolean;
    v_batch integer;
BEGIN
    step := (_own_call(p_call)).step;
    SELECT stopped_because IS NOT NULL OR jobs = 1 AND pid <> pg_backend_pid() INTO v_is_stopped
    FROM _calls WHERE call_id = p_call FOR NO KEY UPDATE;
    v_batch := (SELECT min(batch) FROM _tasks WHERE call_id = p_call AND NOT is_taken);
    IF v_is_stopped OR v_batch IS NULL THEN
        RETURN;
    ELSIF NOT _has_room(p_call, v_batch) THEN
        RETURN;
    END IF;

    WITH taken AS (
        UPDATE _tasks SET is_taken = TRUE
        WHERE call_id = p_call AND NOT is_taken AND batch = v_batch
        RETURNING task
    )
    SELECT array_agg(task ORDER BY task) INTO tasks FROM taken;
END
$$;

COMMENT ON FUNCTION _take_batch IS 'Gives this connection the next tasks of a call, or none.';
GRANT EXECUTE ON FUNCTION _take_batch TO geotweets_operator;
