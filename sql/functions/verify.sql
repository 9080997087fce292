CREATE OR REPLACE FUNCTION verify(
    p_first_day date DEFAULT NULL, p_last_day date DEFAULT NULL, p_checksums boolean DEFAULT FALSE
)
RETURNS TABLE (hour timestamp, problem text, subject text, detail text)
LANGUAGE sql SECURITY DEFINER
SET search_path FROM CURRENT
AS $$
    SELECT *
    FROM _audit_alone('verify', _day_span(p_first_day, p_last_day), jsonb_build_object('checksums', p_checksums))
        AS (hour timestamp, problem text, subject text, detail text);
$$;

COMMENT ON FUNCTION verify IS 'Reads the files again, and names where logs, exports or final_db differ from them.';
GRANT EXECUTE ON FUNCTION verify TO geotweets_operator;
