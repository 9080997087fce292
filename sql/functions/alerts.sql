CREATE OR REPLACE FUNCTION alerts(p_max_age interval DEFAULT '72 hours')
RETURNS TABLE (code text, severity text, message text, fix text)
LANGUAGE sql SECURITY DEFINER
SET search_path FROM CURRENT
SET jit = off
SET work_mem = '64MB'
AS $$
    SELECT a.* FROM _look_around(), _find_alerts(p_max_age, is_locked, missing_months, folder) AS a;
$$;

COMMENT ON FUNCTION alerts IS 'What needs attention, and how to mend it. All is well when there is no row.';
GRANT EXECUTE ON FUNCTION alerts TO geotweets_reader;
