CREATE OR REPLACE FUNCTION _examine_exports(p_hours timestamp[])
RETURNS TABLE (hour timestamp, format text, path text, size bigint, written_at timestamptz)
LANGUAGE sql
SET search_path FROM CURRENT
AS $$
    WITH wanted AS (
        SELECT hour, format, _export_path(hour, format) AS path
        FROM unnest(p_hours) AS hour, unnest('{csv, csv.gz}'::text[]) AS format
    )
    SELECT w.hour, w.format, w.path, found.size, to_timestamp(found.mtime_ns / 1e9)
    FROM _in_portions((SELECT jsonb_agg(path) FROM wanted)) AS portion
    CROSS JOIN jsonb_to_recordset(
        _ask_program(VARIADIC 'examine'::text || ARRAY(SELECT jsonb_array_elements_text(portion.files)))
    ) AS found (path text, size bigint, mtime_ns bigint)
    JOIN wanted AS w ON w.path = found.path;
$$;

COMMENT ON FUNCTION _examine_exports IS 'The exports that these hours have in the folder, in either format.';
