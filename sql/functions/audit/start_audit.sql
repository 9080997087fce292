CREATE OR REPLACE FUNCTION _start_audit(p_span tsrange, p_is_preview boolean, p_jobs integer)
RETURNS bigint
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
AS $$
DECLARE
    v_opened _calls := _queue_hours('_audit_task', p_span, p_reprocess => TRUE, p_jobs => p_jobs);
    v_call bigint := v_opened.call_id;
    v_jobs integer := v_opened.jobs;
    v_last integer;
BEGIN
    UPDATE _calls SET arguments = arguments || jsonb_build_object('is_preview', p_is_preview) WHERE call_id = v_call;

    -- Neighbouring hours lock some of the same ids, so the jobs take every other batch, and then those between.
    UPDATE _tasks SET batch = batch / (2 * v_jobs) * (2 * v_jobs) + batch % 2 * v_jobs + batch % (2 * v_jobs) / 2
    WHERE call_id = v_call;
    v_last := (SELECT coalesce(max(greatest(task, batch)), 0) FROM _tasks WHERE call_id = v_call);

    -- Extra rows may lie in hours without files, so each month gets a task that looks for them.
    WITH starts (since) AS (
        SELECT lower(p_span)
        UNION
        SELECT id_time(lower(ids)) FROM _partitions() WHERE id_time(lower(ids)) <@ p_span
    )
    INSERT INTO _tasks (call_id, task, batch, input)
    SELECT
        v_call, v_last + row_number() OVER in_order, v_last + row_number() OVER in_order,
        jsonb_build_object('since', since, 'until', lead(since, 1, upper(p_span)) OVER in_order)
    FROM starts
    WINDOW in_order AS (ORDER BY since);
    RETURN v_call;
END
$$;

COMMENT ON FUNCTION _start_audit IS 'Opens the call of a verify, or of the preview of a reprocess.';
GRANT EXECUTE ON FUNCTION _start_audit TO geotweets_operator;
