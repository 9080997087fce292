CREATE OR REPLACE FUNCTION _run_next_hour(
    p_reprocess boolean, p_since timestamptz, OUT more boolean, OUT news text, OUT is_bad boolean
)
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
AS $$
DECLARE
    v_hour timestamp;
    v_last _hours;
    v_changed boolean;
BEGIN
    PERFORM _lock_out_install();
    IF _prepare_staging() THEN
        RAISE 'geotweets was upgraded while this call ran' USING ERRCODE = 'GT001', HINT = 'Call it again.';
    END IF;
    v_hour := _claim_next_hour();
    more := v_hour IS NOT NULL;
    IF NOT more THEN
        RETURN;
    END IF;

    -- Another connection may have dealt with the hour since it was queued.
    SELECT * INTO v_last FROM _hours WHERE hour = v_hour;
    v_changed := EXISTS (SELECT FROM pg_temp.changed_files WHERE hour = v_hour);

    IF v_last.attempted_at >= p_since AND (v_last.state = 'failed' OR v_last.state = 'held' AND NOT p_reprocess) THEN
        INSERT INTO pg_temp.unfinished VALUES (v_hour, v_last.state, v_last.error, v_last.hint);
    ELSIF v_changed OR p_reprocess AND (v_last.reprocessed AND v_last.merged_at >= p_since) IS NOT TRUE THEN
        UPDATE pg_temp.queue SET running = TRUE WHERE hour = v_hour;
        SELECT * INTO news, is_bad FROM _try_hour(v_hour, p_reprocess, v_changed);
    END IF;

    -- Where the files that failed are gone again, the hour is as it was before them.
    IF v_last.error IS NOT NULL AND v_last.attempted_at < p_since AND NOT v_changed THEN
        DELETE FROM _hours WHERE hour = v_hour AND merged_at IS NULL;
        UPDATE _hours SET state = CASE WHEN max_rows IS NULL THEN 'done' ELSE 'partial' END, error = NULL, hint = NULL
        WHERE hour = v_hour;
    END IF;
    DELETE FROM pg_temp.queue WHERE hour = v_hour;
END
$$;

COMMENT ON FUNCTION _run_next_hour IS 'A step of _run_hours: deals with one queued hour.';
GRANT EXECUTE ON FUNCTION _run_next_hour TO geotweets_operator;
