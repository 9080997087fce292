CREATE OR REPLACE FUNCTION _publish_export(p_hour timestamp, p_format text, p_files jsonb)
RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
DECLARE
    v_changed text := CASE p_format
        WHEN 'off' THEN _publish_if_unchanged(p_files, '', '', '')
        ELSE _publish_if_unchanged(
            p_files,
            _export_path(p_hour, 'draft'),
            _export_path(p_hour, p_format),
            _export_path(p_hour, CASE p_format WHEN 'csv' THEN 'csv.gz' ELSE 'csv' END)
        )
    END;
BEGIN
    IF v_changed IS NOT NULL THEN
        RAISE '%: it changed while it was being loaded', v_changed
            USING ERRCODE = 'GT002', HINT = 'Run the hour again once the file is complete.';
    END IF;
END
$$;

COMMENT ON FUNCTION _publish_export IS
'Renames the draft into place, if these files are still as they were read. No rollback undoes this.';
