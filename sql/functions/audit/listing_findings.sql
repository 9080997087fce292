CREATE OR REPLACE FUNCTION _listing_findings(p_hour timestamp)
RETURNS TABLE (problem text, subject text, detail text)
LANGUAGE sql STABLE
SET search_path FROM CURRENT
AS $$
    SELECT 'not loaded', c.path, coalesce(h.error, 'it is new or changed')
    FROM pg_temp._changed_files AS c LEFT JOIN _hours AS h USING (hour)
    WHERE c.hour = p_hour
    UNION ALL
    SELECT 'not checked', f.path, 'it was moved away, so its hour cannot be merged again'
    FROM _files AS f
    WHERE f.hour = p_hour
        AND NOT EXISTS (SELECT FROM pg_temp._listing AS l WHERE l.hour = p_hour AND l.path = f.path);
$$;

COMMENT ON FUNCTION _listing_findings IS 'Compares the listed files of an hour with those that were loaded.';
