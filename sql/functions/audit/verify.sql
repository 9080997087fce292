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
    v_hour timestamp;
BEGIN
    PERFORM _queue_hours(v_span, p_unchanged_too => TRUE);
    FOREACH v_hour IN ARRAY ARRAY(SELECT q.hour FROM pg_temp.queue AS q ORDER BY 1) LOOP
        BEGIN
            UPDATE pg_temp.queue AS q SET running = TRUE WHERE q.hour = v_hour;
            RETURN QUERY SELECT v_hour, f.* FROM _hour_findings(v_hour) AS f;
            RAISE SQLSTATE 'GT099';  -- Rolling back frees the hour's locks and staging.
        EXCEPTION WHEN SQLSTATE 'GT099' THEN
            RAISE NOTICE '% checked', _hour_label(v_hour);
        END;
    END LOOP;

    RETURN QUERY
    SELECT date_trunc('hour', id_time(id)), 'extra row', id::text, 'no file and no import has it'
    FROM _extra_rows(v_span) AS id
    UNION ALL
    SELECT e.hour, 'extra export', e.path, 'its hour has no files'
    FROM _extra_exports(v_span) AS e
    ORDER BY 1, 3;
END
$$;

COMMENT ON FUNCTION verify IS 'Reads the files again, and names where logs, exports or final_db differ from them.';
GRANT EXECUTE ON FUNCTION verify TO geotweets_operator;
