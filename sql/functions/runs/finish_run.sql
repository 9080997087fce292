CREATE OR REPLACE FUNCTION _finish_run()
RETURNS void
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
AS $$
DECLARE
    v_count bigint;
    v_hours text;
    v_hints text;
BEGIN
    PERFORM _prepare_staging();
    SELECT count(*) INTO v_count FROM pg_temp.unfinished;
    IF v_count = 0 THEN
        RETURN;
    END IF;

    -- The causes go in the message itself, which is the part that every client shows.
    SELECT
        string_agg(format('%s %s: %s', _hour_label(hour), state, error), chr(10) ORDER BY hour),
        string_agg(DISTINCT hint, chr(10))
    INTO v_hours, v_hints
    FROM (SELECT * FROM pg_temp.unfinished ORDER BY hour LIMIT 48) AS shown;

    RAISE USING
        ERRCODE = 'GT001',
        MESSAGE = _for_client(concat_ws(
            chr(10),
            CASE v_count WHEN 1 THEN '1 hour is unfinished:' ELSE v_count || ' hours are unfinished:' END,
            v_hours,
            CASE WHEN v_count > 48 THEN 'and more, which hour_status lists' END
        )),
        HINT = _for_client(v_hints);
END
$$;

COMMENT ON FUNCTION _finish_run IS 'A step of _run_hours: ends the call in an error if an hour is unfinished.';
GRANT EXECUTE ON FUNCTION _finish_run TO geotweets_operator;
