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
    v_is_new boolean;
    v_inserted bigint;
BEGIN
    PERFORM _lock_hour(v_hour);
    PERFORM _prepare_staging();
    PERFORM _require_export_folder() FROM pg_temp._staging WHERE job_id IS NULL;  -- A job checks it as it starts.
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
        v_is_new := _plan_hour(v_hour, CASE WHEN v_reprocess THEN 'reprocess' ELSE 'run' END);
        v_inserted := _apply_plan(CASE WHEN v_is_new THEN v_hour END);
        PERFORM _log_hour(v_hour, v_inserted, v_reprocess, v_started);
        -- Or Citus would find a stopped worker in the next step, and end the connection without naming it.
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
