CREATE OR REPLACE FUNCTION _finish_run(p_call bigint, OUT message text, OUT hint text)
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
AS $$
BEGIN
    PERFORM _own_call(p_call);
    -- The causes go in the message itself, which is the part that every client shows.
    SELECT
        _for_client(concat_ws(
            chr(10),
            CASE max(total) WHEN 1 THEN '1 hour is unfinished:' ELSE max(total) || ' hours are unfinished:' END,
            string_agg(_hour_news(hour, result ->> 'state', result ->> 'detail'), chr(10) ORDER BY hour),
            CASE WHEN max(total) > count(*) THEN 'and more, which hour_status lists' END
        )),
        _for_client(string_agg(DISTINCT result ->> 'hint', chr(10)))
    INTO message, hint
    FROM (
        SELECT hour, result, count(*) OVER () AS total FROM _tasks
        WHERE call_id = p_call AND result ->> 'state' IN ('failed', 'held')
        ORDER BY hour
        LIMIT 48
    ) AS shown
    HAVING count(*) > 0;

    DELETE FROM _calls WHERE call_id = p_call;
    PERFORM _clear_staging();
END
$$;

COMMENT ON FUNCTION _finish_run IS
'A step of _run_hours: closes the call, and words the error if an hour is unfinished.';
GRANT EXECUTE ON FUNCTION _finish_run TO geotweets_operator;
