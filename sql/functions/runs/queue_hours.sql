CREATE OR REPLACE FUNCTION _queue_hours(p_step name, p_span tsrange, p_reprocess boolean, p_jobs integer)
RETURNS _calls
LANGUAGE plpgsql
SET search_path FROM CURRENT
SET jit = off
SET work_mem = '64MB'
SET plan_cache_mode = force_custom_plan
AS $$
DECLARE
    -- Small hours share one start of the feeder, as many as fit in temp_buffers.
    v_batch_bytes constant numeric := pg_size_bytes('160 MB');
    v_call _calls := _open_call(p_step, p_jobs, jsonb_build_object(
        'from', lower(p_span), 'to', upper(p_span), 'reprocess', p_reprocess
    ));
BEGIN
    PERFORM _clear_staging();
    PERFORM _list_files(p_span);

    WITH due AS (
        SELECT hour FROM pg_temp._changed_files WHERE hour <@ p_span
        UNION
        SELECT hour FROM _hours WHERE hour >= lower(p_span) AND hour < upper(p_span) AND error IS NOT NULL
        UNION
        SELECT hour FROM _files WHERE hour >= lower(p_span) AND hour < upper(p_span) AND p_reprocess
    ), weighed AS (
        SELECT
            hour,
            jsonb_agg(l) FILTER (WHERE l.path IS NOT NULL) AS files,
            -- Compressed text inflates about fourfold, and an empty hour takes as long as half a megabyte.
            least(v_batch_bytes, 500000 + coalesce(sum(size * CASE WHEN path ~* 'sv$' THEN 1 ELSE 4 END), 0)) AS bytes
        FROM due LEFT JOIN pg_temp._listing AS l USING (hour)
        GROUP BY hour
    ), shares AS (
        -- Each job gets as many batches as the others, all of one size.
        SELECT sum(bytes) / (ceil(sum(bytes) / v_batch_bytes / v_call.jobs) * v_call.jobs) AS batch_bytes FROM weighed
    )
    INSERT INTO _tasks (call_id, task, batch, hour, input)
    SELECT v_call.call_id, row_number() OVER so_far, floor((sum(bytes) OVER so_far - bytes / 2) / batch_bytes), hour, files
    FROM weighed, shares
    WINDOW so_far AS (ORDER BY hour);
    RETURN v_call;
END
$$;

COMMENT ON FUNCTION _queue_hours IS
'Opens a call with a task for each hour that is new, changed or unfinished, or for a reprocess, each that there is.';
