CREATE OR REPLACE FUNCTION _report_missing_months(p_span tsrange, p_as_error boolean)
RETURNS void
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
AS $$
DECLARE
    v_problems text;
    v_fixes text;
    v_retired text;
BEGIN
    SELECT
        string_agg(problem, chr(10) ORDER BY month) FILTER (WHERE state <> 'retired'),
        _for_client(string_agg(fix, chr(10) ORDER BY month) FILTER (WHERE state <> 'retired')),
        string_agg(to_char(month, 'YYYY-MM'), ', ' ORDER BY month) FILTER (WHERE state = 'retired')
    INTO v_problems, v_fixes, v_retired
    FROM missing_months(lower(p_span)::date, (upper(p_span) - interval '1 hour')::date);

    IF v_retired IS NOT NULL THEN
        RAISE NOTICE 'retired months, whose tweets go to the logs and exports but not to final_db: %', v_retired;
    END IF;
    IF v_problems IS NULL THEN
        RETURN;
    ELSIF p_as_error THEN
        RAISE USING ERRCODE = 'GT001', MESSAGE = v_problems, HINT = v_fixes;
    END IF;
    RAISE WARNING USING MESSAGE = v_problems, HINT = v_fixes;
END
$$;

COMMENT ON FUNCTION _report_missing_months IS 'A step of _run_hours: a run over a missing month is no success.';
GRANT EXECUTE ON FUNCTION _report_missing_months TO geotweets_operator;
