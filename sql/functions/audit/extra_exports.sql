CREATE OR REPLACE FUNCTION _extra_exports(p_span tsrange, p_call bigint)
RETURNS TABLE (hour timestamp, path text)
LANGUAGE sql
SET search_path FROM CURRENT
AS $$
    SELECT e.hour, s.output_dir || '/' || e.name
    FROM settings AS s
    CROSS JOIN jsonb_to_recordset(_ask_program('exports', s.output_dir)) AS e (name text, hour timestamp)
    WHERE s.export_format <> 'off'
        AND e.hour <@ p_span
        AND NOT EXISTS (SELECT FROM _files AS f WHERE f.hour = e.hour)
        AND NOT EXISTS (SELECT FROM _tasks AS t WHERE t.call_id = p_call AND t.hour = e.hour AND t.input IS NOT NULL);
$$;

COMMENT ON FUNCTION _extra_exports IS 'The exports of hours that have no files, listed or logged.';
