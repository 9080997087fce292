CREATE OR REPLACE FUNCTION _publish_export(p_hour timestamp, p_format text, p_files jsonb)
RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
DECLARE
    v_action text := p_format;
    v_changed text;
BEGIN
    IF p_format <> 'off' THEN
        DELETE FROM _owed_exports WHERE hour = p_hour;
    ELSIF EXISTS (SELECT FROM _owed_exports WHERE hour = p_hour) THEN
        v_action := 'outdate';
    ELSE
        v_action := 'check';
    END IF;

    v_changed := _publish_if_unchanged(p_hour, v_action, p_files);
    IF v_changed IS NOT NULL THEN
        RAISE '%: it changed while it was being loaded', v_changed
            USING ERRCODE = 'GT002', HINT = 'Run the hour again once the file is complete.';
    END IF;
END
$$;

COMMENT ON FUNCTION _publish_export IS
'If these files are as they were read, renames the draft into place, or an outdated export to *.stale. For good.';
