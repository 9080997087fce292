CREATE OR REPLACE FUNCTION _postpone_task(p_task _tasks)
RETURNS void
LANGUAGE sql
SET search_path FROM CURRENT
AS $$
    UPDATE _tasks SET is_taken = FALSE, was_postponed = TRUE, batch = (1 << 30) + task
    WHERE (call_id, task) = (p_task.call_id, p_task.task);
$$;

COMMENT ON FUNCTION _postpone_task IS 'Puts a task back, behind all others.';
