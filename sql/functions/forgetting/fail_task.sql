CREATE OR REPLACE FUNCTION _fail_task(p_call bigint, p_task integer, p_problem text)
RETURNS text
LANGUAGE sql
SET search_path FROM CURRENT
AS $$
    UPDATE _tasks SET result = jsonb_build_object('problem', p_problem) WHERE (call_id, task) = (p_call, p_task)
    RETURNING _task_news(p_call, p_task, p_problem);
$$;

COMMENT ON FUNCTION _fail_task IS 'Notes why a task of forgetting has work left, and words its warning.';
