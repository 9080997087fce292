CREATE OR REPLACE PROCEDURE export_hour(p_hour timestamp)
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
SET jit = off
AS $$
DECLARE
    v_format text := (SELECT export_format FROM settings);
BEGIN
    IF NOT _claim_and_merge(p_hour, p_reprocess => FALSE) THEN
        RETURN;
    ELSIF v_format = 'off' THEN
        RAISE NOTICE 'exports are turned off in settings.export_format';
    END IF;
    BEGIN
        PERFORM _draft_export(p_hour, v_format);
        PERFORM _publish_export(p_hour, v_format);
    EXCEPTION WHEN OTHERS OR query_canceled THEN
        PERFORM _discard_draft(p_hour);
        RAISE;
    END;
END
$$;

COMMENT ON PROCEDURE export_hour IS 'Publishes an hour''s CSV, and leaves final_db alone.';
GRANT EXECUTE ON PROCEDURE export_hour TO geotweets_operator;
