CREATE OR REPLACE FUNCTION _queue_unchecked_hours(p_call bigint, p_month date)
RETURNS boolean
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
BEGIN
    -- A file that is merged again gets another id.
    INSERT INTO _tasks (call_id, task, batch, hour)
    SELECT p_call, last.task + row_number() OVER (ORDER BY hour), last.task + row_number() OVER (ORDER BY hour), hour
    FROM (
        SELECT DISTINCT hour FROM _files WHERE file_id IN (
            SELECT _files_of_month(p_month)
            EXCEPT
            SELECT jsonb_array_elements(result -> 'file_ids')::integer FROM _tasks WHERE call_id = p_call
        )
    ) AS unchecked, (SELECT max(task) AS task FROM _tasks WHERE call_id = p_call) AS last;
    RETURN EXISTS (SELECT FROM _tasks WHERE call_id = p_call AND result IS NULL);
END
$$;

COMMENT ON FUNCTION _queue_unchecked_hours IS
'Gives retire_month the hours that were loaded since it checked them, or since it began. False if all is checked.';
