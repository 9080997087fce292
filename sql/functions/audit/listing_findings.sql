CREATE OR REPLACE FUNCTION _listing_findings(p_hour timestamp)
RETURNS TABLE (problem text, subject text, detail text)
LANGUAGE sql
SET search_path FROM CURRENT
AS $$
    SELECT 'not loaded', c.path, coalesce(h.error, 'it is new or changed')
    FROM pg_temp._changed_files AS c LEFT JOIN _hours AS h USING (hour)
    WHERE c.hour = p_hour AND c.path NOT IN (
        SELECT path
        FROM _checksums((SELECT jsonb_agg(path) FROM pg_temp._changed_files WHERE hour = p_hour AND is_touched))
        JOIN _files USING (path, size, checksum)
    )
    UNION ALL
    SELECT 'extra file', f.path, 'it is hidden, so it no longer counts'
    FROM _files AS f
    WHERE f.hour = p_hour AND _is_hidden(f.path)
    UNION ALL
    SELECT 'not checked', f.path, 'it was moved away, so its hour cannot be merged again'
    FROM _files AS f
    WHERE f.hour = p_hour AND NOT _is_hidden(f.path)
        AND NOT EXISTS (SELECT FROM pg_temp._listing AS l WHERE l.hour = p_hour AND l.path = f.path);
$$;

COMMENT ON FUNCTION _listing_findings IS 'Compares the listed files of an hour with those that were loaded.';
