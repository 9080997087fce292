CREATE OR REPLACE FUNCTION _report_missing_months(p_span tsrange, p_as_error boolean)
RETURNS void
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
AS $$
DECLARE
    v_problems text;
    v_fixes text;
BEGIN
    SELECT string_agg(problem, chr(10) ORDER BY month), _for_client(string_agg(fix, chr(10) ORDER BY month))
    INTO v_problems, v_fixes
    FROM missing_months(lower(p_span)::date, (upper(p_span) - interval '1 hour')::date);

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
