CREATE OR REPLACE PROCEDURE promote_hour(p_hour timestamp, p_reprocess boolean DEFAULT FALSE)
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
SET jit = off
SET work_mem = '64MB'
AS $$
DECLARE
    v_started timestamptz := clock_timestamp();
    v_format text := (SELECT export_format FROM settings);
    v_inserted bigint;
BEGIN
    IF NOT _claim_and_merge(p_hour, p_reprocess IS TRUE) THEN
        RETURN;
    END IF;

    BEGIN
        -- First, while the staging is this hour's alone and no other hour waits for our ids.
        PERFORM _draft_export(p_hour, v_format);

        PERFORM _find_rivals(p_hour);
        PERFORM _ensure_partitions(ARRAY(SELECT unnest(ARRAY[lowest, highest]) FROM pg_temp.staged_ids));
        IF NOT EXISTS (SELECT FROM _files WHERE hour = p_hour) THEN
            v_inserted := _insert_new_hour();
        END IF;
        IF v_inserted IS NULL THEN
            PERFORM _find_changes(p_hour);
        END IF;
        PERFORM _apply_changes();

        PERFORM _log_files(p_hour);
        PERFORM _log_merge(p_hour, coalesce(v_inserted, 0), p_reprocess, v_started);
        PERFORM _clear_staging();
        PERFORM _publish_export(p_hour, v_format);
    EXCEPTION WHEN OTHERS OR query_canceled THEN
        PERFORM _discard_draft(p_hour);
        RAISE;
    END;
END
$$;

COMMENT ON PROCEDURE promote_hour IS 'Finishes an hour: final_db, logs and export. Only a reprocess removes tweets.';
GRANT EXECUTE ON PROCEDURE promote_hour TO geotweets_operator;
