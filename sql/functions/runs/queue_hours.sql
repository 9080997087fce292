CREATE OR REPLACE FUNCTION _queue_hours(p_span tsrange, p_unchanged_too boolean)
RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT
SET jit = off
SET work_mem = '64MB'
SET plan_cache_mode = force_custom_plan
AS $$
BEGIN
    PERFORM _prepare_staging();
    PERFORM _clear_staging();
    PERFORM _list_files(p_span);

    TRUNCATE pg_temp.queue, pg_temp.unfinished;
    INSERT INTO pg_temp.queue (hour)
    SELECT hour FROM pg_temp.changed_files WHERE hour <@ p_span
    UNION
    SELECT hour FROM _hours
    WHERE hour >= lower(p_span) AND hour < upper(p_span) AND error IS NOT NULL
    UNION
    SELECT hour FROM _files WHERE hour >= lower(p_span) AND hour < upper(p_span) AND p_unchanged_too;
END
$$;

COMMENT ON FUNCTION _queue_hours IS 'Lists the data folder, and queues the hours that are new, changed or unfinished.';
