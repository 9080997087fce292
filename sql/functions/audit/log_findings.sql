CREATE OR REPLACE FUNCTION _log_findings(p_hour timestamp)
RETURNS TABLE (problem text, subject text, detail text)
LANGUAGE sql STABLE
SET search_path FROM CURRENT
AS $$
    SELECT 'altered log', f.path, 'it differs from the file in its ' || part.name
    FROM _files AS f
    JOIN pg_temp._staged_files AS s USING (path)
    CROSS JOIN LATERAL (
        VALUES
            ('counts', (f.read, f.kept, f.rejected, f.repaired) = (s.rows + s.rejected, s.kept, s.rejected, s.repaired)),
            ('rejects', s.rejected + s.repaired = (SELECT count(*) FROM _bad_records WHERE file_id = f.file_id)),
            ('ids', NOT EXISTS (
                SELECT
                FROM (SELECT * FROM _file_ids WHERE file_id = f.file_id) AS logged
                FULL JOIN (SELECT * FROM pg_temp._staged_ids WHERE file_rank = s.file_rank) AS staged USING (bucket)
                WHERE CASE
                    WHEN logged.ids = staged.ids THEN FALSE
                    ELSE ARRAY(SELECT unnest(logged.ids) ORDER BY 1) <> ARRAY(SELECT unnest(staged.ids) ORDER BY 1)
                END
            ))
    ) AS part (name, agrees)
    WHERE NOT part.agrees
    UNION ALL
    SELECT 'altered log', _hour_label(p_hour), 'hour_status lacks the hour'
    WHERE NOT EXISTS (SELECT FROM _hours WHERE hour = p_hour);
$$;

COMMENT ON FUNCTION _log_findings IS 'Compares the staged files with what the logs say of them.';
