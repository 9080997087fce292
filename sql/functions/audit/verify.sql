CREATE OR REPLACE FUNCTION verify(p_first_day date DEFAULT NULL, p_last_day date DEFAULT NULL)
RETURNS TABLE (hour timestamp, problem text, subject text, detail text)
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
SET jit = off
SET work_mem = '64MB'
SET extra_float_digits = 1
AS $$
DECLARE
    v_span tsrange := _day_span(p_first_day, p_last_day);
    v_call _calls := _queue_hours('', v_span, p_reprocess => TRUE, p_jobs => 1);
    v_task _tasks;
BEGIN
    FOREACH v_task IN ARRAY ARRAY(SELECT t FROM _tasks AS t WHERE call_id = v_call.call_id ORDER BY task) LOOP
        PERFORM _stage_batch(v_call, _list_batch(v_task.call_id, v_task.task));
        BEGIN
            RETURN QUERY SELECT v_task.hour, f.* FROM _hour_findings(v_task.hour, v_call.call_id) AS f;
            RAISE SQLSTATE 'GT099';  -- Rolling back frees the hour's locks and staging.
        EXCEPTION WHEN SQLSTATE 'GT099' THEN
            RAISE NOTICE '% checked', _hour_label(v_task.hour);
        END;
    END LOOP;

    RETURN QUERY
    SELECT date_trunc('hour', id_time(id)), 'extra row', id::text, 'no file and no import has it'
    FROM _extra_rows(v_span) AS id
    UNION ALL
    SELECT e.hour, 'extra export', e.path, 'its hour has no files'
    FROM _extra_exports(v_span, v_call.call_id) AS e
    ORDER BY 1, 3;
    PERFORM _finish_run(v_call.call_id);
END
$$;

COMMENT ON FUNCTION verify IS 'Reads the files again, and names where logs, exports or final_db differ from them.';
GRANT EXECUTE ON FUNCTION verify TO geotweets_operator;
