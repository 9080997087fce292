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
        SELECT hour FROM _owed_exports, settings WHERE hour <@ p_span AND export_format <> 'off' AND _is_export_due(hour)
        UNION
        SELECT hour FROM _files WHERE hour >= lower(p_span) AND hour < upper(p_span) AND p_reprocess
    ), sized AS (
        SELECT
            hour,
            jsonb_agg(l) FILTER (WHERE l.path IS NOT NULL) AS files,
            -- An empty hour takes as long as half a megabyte.
            500000 + coalesce(sum(_text_bytes(path, size)), 0) AS bytes
        FROM due LEFT JOIN pg_temp._listing AS l USING (hour)
        GROUP BY hour
    ), weighed AS (
        SELECT *, CASE WHEN bytes > v_batch_bytes / 2 THEN 1 ELSE bytes / v_batch_bytes END AS weight FROM sized
    ), batched AS (
        -- Each job gets as many batches as the others, all of one weight.
        SELECT hour, files, floor(
            (sum(weight) OVER (ORDER BY hour) - weight / 2) / sum(weight) OVER ()
            * ceil(sum(weight) OVER () / v_call.jobs) * v_call.jobs
        )::integer AS batch
        FROM weighed
    )
    -- In order of time: neighbours take turns at the insert, but it is quickest at the end of the index.
    INSERT INTO _tasks (call_id, task, batch, hour, input)
    SELECT v_call.call_id, row_number() OVER (ORDER BY hour), batch, hour, files
    FROM batched;
    RETURN v_call;
END
$$;

COMMENT ON FUNCTION _queue_hours IS
'Opens a call with a task for each hour that is new, changed, unfinished or owed an export; in a reprocess, for all.';
