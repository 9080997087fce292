CREATE OR REPLACE FUNCTION _queue_search(p_call bigint)
RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
DECLARE
    v_doubtful timestamp[];
BEGIN
    PERFORM _lock_forgotten(p_alone => TRUE);  -- No export is renamed, and no hour searched, meanwhile.
    v_doubtful := ARRAY(SELECT _doubtful_exports());

    UPDATE _requests_to_forget SET has_queued_search = TRUE WHERE user_ids > 0 AND NOT has_queued_search;
    IF FOUND THEN
        INSERT INTO _unsearched_hours
        SELECT hour FROM _files WHERE hour IS NOT NULL UNION SELECT unnest(v_doubtful)
        ON CONFLICT DO NOTHING;
    END IF;

    -- Small hours share one start of the feeder.
    INSERT INTO _tasks (call_id, task, batch, input)
    SELECT
        p_call, row_number() OVER (ORDER BY portion), row_number() OVER (ORDER BY portion),
        jsonb_agg(jsonb_build_object('hour', hour, 'is_doubtful', hour IN (SELECT unnest(v_doubtful))))
    FROM (
        SELECT hour, floor(sum(1000 + coalesce(sum(f.read), 0)) OVER (ORDER BY hour) / 200000) AS portion
        FROM _unsearched_hours LEFT JOIN _files AS f USING (hour)
        GROUP BY hour
    ) AS weighed
    GROUP BY portion;
END
$$;

COMMENT ON FUNCTION _queue_search IS 'Gives a call the hours that are yet to be read for newly forgotten users.';
