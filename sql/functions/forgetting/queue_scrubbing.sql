CREATE OR REPLACE FUNCTION _queue_scrubbing(p_call bigint)
RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
DECLARE
    v_is_asked boolean := EXISTS (SELECT FROM _requests_to_forget WHERE finished_at IS NULL);
    v_doubtful timestamp[];
BEGIN
    IF NOT v_is_asked AND NOT EXISTS (SELECT FROM _unscrubbed_hours) THEN
        RETURN;
    END IF;
    PERFORM _lock_forgotten(p_alone => TRUE);  -- No export is renamed while we list them.
    v_doubtful := ARRAY(SELECT _doubtful_exports());

    INSERT INTO _tasks (call_id, task, batch, hour, input)
    SELECT
        p_call, row_number() OVER (ORDER BY hour), row_number() OVER (ORDER BY hour), hour,
        to_jsonb(hour IN (SELECT unnest(v_doubtful)))
    FROM (
        SELECT hour FROM _unscrubbed_hours
        UNION
        SELECT unnest(v_doubtful) WHERE v_is_asked
        UNION
        SELECT hour FROM _files WHERE v_is_asked AND rejected + repaired > 0
    ) AS due;
END
$$;

COMMENT ON FUNCTION _queue_scrubbing IS 'Gives a call the hours whose exports or rejects may hold something forgotten.';
