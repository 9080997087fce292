CREATE OR REPLACE FUNCTION _log_lost_worker(p_call bigint, p_task integer)
RETURNS void
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
AS $$
DECLARE
    v_call _calls := _own_call(p_call);
    v_hour timestamp;
    v_hint text;
BEGIN
    IF v_call.step <> '_run_hour' THEN
        RETURN;
    END IF;
    v_hour := (_list_batch(p_call, p_task)).hour;
    PERFORM _lock_hour(v_hour);
    BEGIN
        PERFORM _require_citus_workers();
    EXCEPTION WHEN connection_failure THEN
        GET STACKED DIAGNOSTICS v_hint = PG_EXCEPTION_HINT;
        PERFORM _log_failure(v_call, v_hour, 'failed', SQLERRM, v_hint);
    END;
END
$$;

COMMENT ON FUNCTION _log_lost_worker IS
'Records the hour that a stopped worker has failed. Its own transaction could no longer commit.';
GRANT EXECUTE ON FUNCTION _log_lost_worker TO geotweets_operator;
