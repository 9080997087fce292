CREATE OR REPLACE FUNCTION _stage_batch(p_call _calls, p_task _tasks)
RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM pg_temp._fed_files WHERE hour = p_task.hour) THEN
        PERFORM _stage_hours(array_agg(hour))
        FROM _tasks
        WHERE (call_id, is_taken, batch) = (p_task.call_id, p_task.is_taken, p_task.batch)
            AND task >= p_task.task AND _is_due(p_call, hour);
    END IF;
EXCEPTION WHEN OTHERS THEN
    NULL;  -- load_hour then reads the hour alone, and a lasting fault fails that hour only.
END
$$;

COMMENT ON FUNCTION _stage_batch IS 'Reads a task''s hour together with those that follow it in its batch.';
