CREATE OR REPLACE PROCEDURE promote_hour(p_hour anycompatible, p_reprocess boolean DEFAULT FALSE)
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
SET jit = off
SET work_mem = '64MB'
AS $$
DECLARE
    v_hour timestamp := _utc(p_hour);
    v_reprocess boolean := p_reprocess IS TRUE;
    v_started timestamptz := clock_timestamp();
    v_files jsonb;
    v_format text;
    v_inserted bigint := 0;
BEGIN
    PERFORM _lock_hour(v_hour);
    PERFORM _prepare_staging();
    PERFORM _claim_folders_and_sync_ledger() FROM pg_temp._staging WHERE job_id IS NULL;  -- A job has done so.
    CALL merge_hour(v_hour);
    PERFORM _refuse_losses(v_hour, v_reprocess);
    v_files := (
        SELECT jsonb_agg(f) FROM (SELECT path, size, mtime_ns FROM pg_temp._staged_files WHERE NOT missing) AS f
    );
    IF v_files IS NULL THEN
        PERFORM _settle_empty_hour(v_hour, v_reprocess);
        RETURN;
    END IF;

    BEGIN
        v_format := _draft_export(v_hour);  -- First, while no other hour waits for our ids.
        PERFORM _lock_buckets(_buckets_of_hour(v_hour));
        PERFORM _ban_and_erase_dropped_tweets(v_hour);  -- Those that load_hour found to be by forgotten users.
        PERFORM _note_retired_tweets(v_hour);
        PERFORM _ensure_partitions(array_agg(lowest) || array_agg(highest), p_may_refill => v_reprocess)
        FROM pg_temp._staged_ids;

        IF _plan_hour(v_hour, p_compare_all => FALSE) THEN
            v_inserted := _insert_unrivalled(v_hour);
        END IF;
        PERFORM _note_changes(v_inserted);
        PERFORM _apply_changes();

        PERFORM _log_hour(v_hour, v_inserted, v_reprocess, v_started);
        -- Otherwise Citus would meet a stopped worker in the next step, and end the connection without naming it.
        PERFORM _require_citus_workers(v_hour);
        PERFORM _unstage_hour();
        PERFORM _publish_export(v_hour, v_format, v_files);
    EXCEPTION WHEN OTHERS OR query_canceled THEN
        PERFORM _discard_draft(v_hour);
        RAISE;
    END;
END
$$;

COMMENT ON PROCEDURE promote_hour IS 'Finishes an hour: final_db, logs and export. Only a reprocess removes tweets.';
GRANT EXECUTE ON PROCEDURE promote_hour TO geotweets_operator;
