CREATE OR REPLACE FUNCTION _preview_hours(p_span tsrange)
RETURNS TABLE (hour timestamp, added bigint, changed bigint, removed bigint, error text)
LANGUAGE plpgsql
SET search_path FROM CURRENT
SET jit = off
SET work_mem = '64MB'
AS $$
DECLARE
    v_call _calls := _queue_hours('', p_span, p_reprocess => TRUE, p_jobs => 1);
    v_hour timestamp;
    v_extra jsonb;
BEGIN
    SELECT jsonb_object_agg(e.hour, e.rows) INTO v_extra
    FROM (SELECT _hour_label(id_time(id)), count(*) FROM _extra_rows(p_span) AS id GROUP BY 1) AS e (hour, rows);

    FOREACH v_hour IN ARRAY ARRAY(
        SELECT t.hour FROM _tasks AS t WHERE call_id = v_call.call_id
        UNION
        SELECT jsonb_object_keys(v_extra)::timestamp ORDER BY 1
    ) LOOP
        PERFORM _stage_batch(v_call, t) FROM _tasks AS t WHERE call_id = v_call.call_id AND t.hour = v_hour;
        BEGIN
            PERFORM _lock_hour(v_hour);
            CALL merge_hour(v_hour, v_call.call_id);
            PERFORM _refuse_losses(v_hour, p_reprocess => TRUE);
            PERFORM _find_rivals(v_hour);
            PERFORM _stage_successors(v_hour, v_call.call_id);
            PERFORM _plan_changes(v_hour);
            RETURN QUERY
            SELECT v_hour, c.added, c.changed, c.removed + coalesce((v_extra -> _hour_label(v_hour))::bigint, 0), NULL
            FROM _count_changes() AS c;
            RAISE SQLSTATE 'GT099';  -- Rolling back frees the hour's locks and staging.
        EXCEPTION
            WHEN SQLSTATE 'GT099' THEN
                NULL;
            WHEN SQLSTATE 'GT002' OR SQLSTATE 'GT003' THEN
                RETURN QUERY SELECT v_hour, NULL::bigint, NULL::bigint, NULL::bigint, SQLERRM;
        END;
    END LOOP;
    PERFORM _finish_run(v_call.call_id);
END
$$;

COMMENT ON FUNCTION _preview_hours IS 'Plans a reprocess hour by hour, each against final_db as it is now.';
