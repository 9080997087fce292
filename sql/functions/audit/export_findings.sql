CREATE OR REPLACE FUNCTION _export_findings(p_hour timestamp)
RETURNS TABLE (problem text, subject text, detail text)
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
DECLARE
    v_format text := (SELECT export_format FROM settings);
    v_path text;
BEGIN
    -- Either format will do: the setting may have changed since the hour was loaded.
    FOR v_path IN
        SELECT path
        FROM unnest(ARRAY[_export_path(p_hour, 'csv'), _export_path(p_hour, 'csv.gz')]) AS path
        WHERE _export_exists(path)
    LOOP
        IF _export_differs(v_path) THEN
            RETURN QUERY SELECT 'altered export', v_path, 'it is not the merge of its hour''s files';
        END IF;
    END LOOP;
    IF NOT FOUND AND v_format <> 'off' THEN
        RETURN QUERY SELECT 'missing export', _export_path(p_hour, v_format), CASE
            WHEN _is_export_due(p_hour) THEN 'exports were off; the next run writes it' ELSE 'its hour is loaded'
        END;
    END IF;
END
$$;

COMMENT ON FUNCTION _export_findings IS 'Compares the staged hour with its export.';
