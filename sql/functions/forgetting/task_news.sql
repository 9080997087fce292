CREATE OR REPLACE FUNCTION _task_news(p_call bigint, p_task integer, p_news text)
RETURNS text
LANGUAGE sql STABLE
SET search_path FROM CURRENT
AS $$
    SELECT _for_client(format('forgetting: %s (%s/%s)', p_news, p_task, max(task))) FROM _tasks WHERE call_id = p_call;
$$;

COMMENT ON FUNCTION _task_news IS 'The notice of a task, with how far its stage has come.';
