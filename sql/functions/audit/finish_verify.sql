CREATE OR REPLACE FUNCTION _finish_verify(p_call bigint)
RETURNS TABLE (hour timestamp, problem text, subject text, detail text)
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
BEGIN
    RETURN QUERY
    SELECT f.*
    FROM _findings, jsonb_to_record(finding) AS f (hour timestamp, problem text, subject text, detail text)
    WHERE call_id = p_call
    UNION ALL
    SELECT e.hour, 'extra export', e.path, 'its hour has no files'
    FROM _calls,
        _extra_exports(tsrange((arguments ->> 'from')::timestamp, (arguments ->> 'to')::timestamp), p_call) AS e
    WHERE call_id = p_call
    ORDER BY 1, 3, 2, 4;
    PERFORM _finish_run(p_call);
END
$$;

COMMENT ON FUNCTION _finish_verify IS 'Closes the call of a verify, and gives its findings.';
