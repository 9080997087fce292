CREATE OR REPLACE FUNCTION verify(
    p_first_day date DEFAULT NULL, p_last_day date DEFAULT NULL, p_checksums boolean DEFAULT FALSE
)
RETURNS TABLE (hour timestamp, problem text, subject text, detail text)
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
AS $$
DECLARE
    v_job _jobs := _audit_alone(
        'verify', _day_span(p_first_day, p_last_day), jsonb_build_object('checksums', p_checksums)
    );
BEGIN
    RETURN QUERY SELECT * FROM _verify_findings(v_job);
    PERFORM _close_job();
END
$$;

COMMENT ON FUNCTION verify IS 'Reads the files again, and names where logs, exports or final_db differ from them.';
GRANT EXECUTE ON FUNCTION verify TO geotweets_operator;
