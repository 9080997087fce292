CREATE OR REPLACE FUNCTION _own_task(p_call bigint, p_task integer, p_step name)
RETURNS _tasks
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
DECLARE
    v_task _tasks;
BEGIN
    PERFORM _own_call(p_call, p_step);
    UPDATE _tasks SET result = '{}' WHERE (call_id, task) = (p_call, p_task) RETURNING * INTO STRICT v_task;
    RETURN v_task;
END
$$;

COMMENT ON FUNCTION _own_task IS 'Gives a task of forgetting, which counts as done once this transaction commits.';
