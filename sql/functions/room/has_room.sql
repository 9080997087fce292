CREATE OR REPLACE FUNCTION _has_room(p_call bigint, p_batch integer)
RETURNS boolean
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
DECLARE
    v_short text;
BEGIN
    IF NOT EXISTS (
        SELECT FROM _tasks WHERE call_id = p_call AND NOT is_taken AND batch = p_batch AND db_bytes IS NOT NULL
    ) THEN
        RETURN TRUE;
    END IF;

    -- While a task runs, the staging and the WAL each take about as much again as its rows.
    SELECT _short_disks(jsonb_build_object(
        'final_db', sum(db_bytes), 'staging', sum(db_bytes), 'WAL', sum(db_bytes), 'exports', sum(export_bytes)
    ))
    INTO v_short
    FROM (
        SELECT db_bytes, export_bytes FROM _tasks WHERE call_id = p_call AND is_taken AND result IS NULL
        UNION ALL
        SELECT db_bytes, export_bytes FROM _tasks WHERE call_id = p_call AND NOT is_taken AND batch = p_batch
    ) AS running;

    UPDATE _calls
    SET
        stopped_because = v_short,
        stop_hint = 'Make room, or lower settings.min_free_gb, and call again. Finished work stays.'
    WHERE call_id = p_call AND v_short IS NOT NULL;
    RETURN v_short IS NULL;
END
$$;

COMMENT ON FUNCTION _has_room IS 'Stops the call unless the disks have room for its running tasks and this batch.';
