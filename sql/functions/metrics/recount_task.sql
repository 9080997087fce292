CREATE OR REPLACE FUNCTION _recount_task(p_call bigint, p_task integer, OUT news text, OUT is_bad boolean)
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
SET plan_cache_mode = force_custom_plan
AS $$
DECLARE
    v_hours timestamp[];
    v_retired final_db[];
BEGIN
    PERFORM _own_call(p_call, '_recount_task');
    v_hours := ARRAY(
        SELECT jsonb_array_elements_text(input)::timestamp FROM _tasks WHERE (call_id, task) = (p_call, p_task)
    );
    PERFORM _lock_metrics('counting');
    -- Deleting the notes claims the hours. Another refresh waits here, and then has only newer notes to take.
    WITH taken AS (
        DELETE FROM _stale_hours
        WHERE ctid = ANY (ARRAY(
            SELECT ctid FROM _stale_hours WHERE hour = ANY (v_hours) ORDER BY hour, ctid FOR UPDATE
        ))
        RETURNING hour
    )
    SELECT array_agg(DISTINCT hour ORDER BY hour) INTO v_hours FROM taken;
    SELECT * INTO v_hours, v_retired FROM _retired_tweets(p_call, v_hours);

    IF v_hours <> '{}' THEN
        PERFORM _recount_hours(v_hours, v_retired);
        news := format('counted %s to %s', _hour_label(v_hours[1]), _hour_label(v_hours[cardinality(v_hours)]));
    END IF;
    is_bad := FALSE;
    UPDATE _tasks SET result = '{}' WHERE (call_id, task) = (p_call, p_task);
END
$$;

COMMENT ON FUNCTION _recount_task IS 'The task of refresh_metrics: counts those of its hours that are still stale.';
GRANT EXECUTE ON FUNCTION _recount_task TO geotweets_operator;
