CREATE OR REPLACE PROCEDURE promote_hour(
    p_hour anycompatible, p_reprocess boolean DEFAULT FALSE, p_call bigint DEFAULT NULL
)
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
SET jit = off
SET work_mem = '64MB'
AS $$
DECLARE
    v_hour timestamp := _utc(p_hour);
    v_started timestamptz := clock_timestamp();
    v_format text;
    v_inserted bigint;
BEGIN
    PERFORM _lock_hour(v_hour);
    CALL merge_hour(v_hour, p_call);
    PERFORM _refuse_losses(v_hour, p_reprocess IS TRUE);
    IF NOT EXISTS (SELECT FROM pg_temp._staged_files WHERE NOT missing) THEN
        PERFORM _settle_empty_hour(v_hour, p_reprocess IS TRUE, p_call);
        RETURN;
    END IF;

    PERFORM _require_export_folder_outside_run(p_call);
    v_format := (SELECT export_format FROM settings);
    BEGIN
        -- First, while the staging is this hour's alone and no other hour waits for our ids.
        PERFORM _draft_export(v_hour, v_format);

        PERFORM _find_rivals(v_hour);
        PERFORM _ensure_partitions(
            ARRAY(SELECT unnest(ARRAY[lowest, highest]) FROM pg_temp._staged_ids), p_may_refill => p_reprocess IS TRUE
        );
        v_inserted := _insert_new_hour(v_hour);
        IF v_inserted IS NULL THEN
            PERFORM _stage_successors(v_hour, p_call);
            PERFORM _plan_changes(v_hour);
        END IF;
        PERFORM _apply_changes(p_after_insert => v_inserted IS NOT NULL);

        PERFORM _log_files(v_hour);
        PERFORM _log_merge(v_hour, coalesce(v_inserted, 0), p_reprocess IS TRUE, v_started, p_call);
        -- Or Citus would find a stopped worker in the next step, and end the connection without naming it.
        PERFORM _require_citus_workers(v_hour);
        PERFORM _unstage_hour();
        PERFORM _publish_export(v_hour, v_format, (SELECT jsonb_agg(f) FROM _files AS f WHERE hour = v_hour));
    EXCEPTION WHEN OTHERS OR query_canceled THEN
        PERFORM _discard_draft(v_hour);
        RAISE;
    END;
END
$$;

COMMENT ON PROCEDURE promote_hour IS 'Finishes an hour: final_db, logs and export. Only a reprocess removes tweets.';
GRANT EXECUTE ON PROCEDURE promote_hour TO geotweets_operator;
