CREATE OR REPLACE PROCEDURE export_hour(p_hour anycompatible)
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
SET jit = off
AS $$
DECLARE
    v_hour timestamp := _utc(p_hour);
    v_files jsonb;
BEGIN
    PERFORM _lock_hour(v_hour);
    PERFORM _claim_folders_and_sync_ledger() FROM settings WHERE export_format <> 'off';
    CALL merge_hour(v_hour);
    PERFORM _refuse_losses(v_hour, p_reprocess => FALSE);

    v_files := (SELECT jsonb_agg(f) FROM pg_temp._staged_files AS f WHERE NOT missing);
    IF v_files IS NULL THEN
        RETURN;
    ELSIF (SELECT export_format FROM settings) = 'off' THEN
        RAISE NOTICE 'exports are turned off in settings.export_format';
        RETURN;
    END IF;
    BEGIN
        PERFORM _publish_export(v_hour, _draft_export(v_hour), v_files);
        UPDATE _export_versions SET is_accounted_for = FALSE WHERE hour = v_hour;  -- It may be ahead of final_db.
    EXCEPTION WHEN OTHERS OR query_canceled THEN
        PERFORM _discard_draft(v_hour);
        RAISE;
    END;
END
$$;

COMMENT ON PROCEDURE export_hour IS 'Publishes an hour''s CSV, and leaves final_db alone.';
GRANT EXECUTE ON PROCEDURE export_hour TO geotweets_operator;
