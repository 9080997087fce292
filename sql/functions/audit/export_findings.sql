CREATE OR REPLACE FUNCTION _export_findings(p_hour timestamp)
RETURNS TABLE (problem text, subject text, detail text)
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
DECLARE
    v_format text := (SELECT export_format FROM settings);
    v_path text;
BEGIN
    IF v_format = 'off' THEN
        RETURN;
    END IF;
    -- Either format will do: the setting may have changed since the hour was loaded.
    FOR v_path IN
        SELECT path
        FROM unnest(ARRAY[_export_path(p_hour, 'csv'), _export_path(p_hour, 'csv.gz')]) AS path
        WHERE _export_exists(path)
    LOOP
        BEGIN
            PERFORM _write_merged_csv(_piped(_program('compare', v_path)), p_is_program => TRUE);
        EXCEPTION WHEN external_routine_exception THEN
            RETURN QUERY SELECT 'altered export', v_path, 'it is not the merge of its hour''s files';
        END;
    END LOOP;
    IF NOT FOUND THEN
        RETURN QUERY SELECT 'missing export', _export_path(p_hour, v_format), 'its hour is loaded';
    END IF;
END
$$;

COMMENT ON FUNCTION _export_findings IS 'Compares the staged hour with its export.';
