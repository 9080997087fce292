CREATE OR REPLACE FUNCTION _start_audit(p_span tsrange, p_is_preview boolean, p_jobs integer)
RETURNS bigint
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
AS $$
DECLARE
    v_call bigint := (_queue_hours('_audit_task', p_span, p_reprocess => TRUE, p_jobs => p_jobs)).call_id;
BEGIN
    UPDATE _calls SET arguments = arguments || jsonb_build_object('is_preview', p_is_preview) WHERE call_id = v_call;

    -- Extra rows may lie in hours without files, so each month gets a task that looks for them.
    -- These go first, as the last task would leave the other jobs idle.
    WITH starts (since) AS (
        SELECT lower(p_span)
        UNION
        SELECT id_time(lower(ids)) FROM _partitions() WHERE id_time(lower(ids)) <@ p_span
    )
    INSERT INTO _tasks (call_id, task, batch, input)
    SELECT
        v_call, -row_number() OVER in_order, -row_number() OVER in_order,
        jsonb_build_object('since', since, 'until', lead(since, 1, upper(p_span)) OVER in_order)
    FROM starts
    WINDOW in_order AS (ORDER BY since);
    RETURN v_call;
END
$$;

COMMENT ON FUNCTION _start_audit IS 'Opens the call of a verify, or of the preview of a reprocess.';
GRANT EXECUTE ON FUNCTION _start_audit TO geotweets_operator;
