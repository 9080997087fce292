CREATE OR REPLACE FUNCTION _list_batch(p_call bigint, p_task integer)
RETURNS _tasks
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
DECLARE
    v_task _tasks;
BEGIN
    SELECT * INTO STRICT v_task FROM _tasks WHERE (call_id, task) = (p_call, p_task);
    -- The caller listed the data folder once, for all its connections.
    IF NOT EXISTS (SELECT FROM pg_temp._listing WHERE hour = v_task.hour) THEN
        INSERT INTO pg_temp._listing
        SELECT listed.*
        FROM _tasks AS t, jsonb_populate_recordset(NULL::pg_temp._listing, t.input) AS listed
        WHERE (t.call_id, t.is_taken, t.batch) = (p_call, v_task.is_taken, v_task.batch)
            AND NOT EXISTS (SELECT FROM pg_temp._listing AS l WHERE l.hour = t.hour OFFSET 0);
    END IF;
    RETURN v_task;
END
$$;

COMMENT ON FUNCTION _list_batch IS
'Gives an hour''s task, and puts the files of its batch in this connection''s listing.';
