CREATE OR REPLACE FUNCTION _try_hour(p_call _calls, p_hour timestamp)
RETURNS _history
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
DECLARE
    v_reprocess boolean := (p_call.arguments -> 'reprocess')::boolean;
    v_started timestamptz := clock_timestamp();
    v_code text;
    v_error text;
    v_hint text;
    v_gone _feed[];
BEGIN
    FOR v_try IN 1..3 LOOP
        BEGIN
            CALL promote_hour(p_hour, v_reprocess, p_call.call_id);
            PERFORM _count_outcome(p_call.call_id, p_has_failed => FALSE);
            RETURN (SELECT h FROM _history AS h WHERE hour = p_hour AND at >= v_started ORDER BY entry DESC LIMIT 1);
        EXCEPTION WHEN query_canceled THEN
            -- A cancel can strike just as promote_hour begins to clean up.
            PERFORM _discard_draft(p_hour);
            RAISE;
        WHEN OTHERS THEN
            -- Whatever went wrong, it is undone, and must not stop the other hours.
            GET STACKED DIAGNOSTICS v_code = RETURNED_SQLSTATE, v_error = MESSAGE_TEXT, v_hint = PG_EXCEPTION_HINT;
        END;
        EXIT WHEN v_code NOT IN ('GT002', 'GT003');
        CONTINUE WHEN _relist_if_changed(p_hour);

        v_gone := ARRAY(
            SELECT f.feed FROM pg_temp._fed_files AS f JOIN pg_temp._listing AS l USING (hour, path)
            WHERE hour = p_hour AND f.missing AND l.size >= 0
        );
        EXIT WHEN v_gone = '{}';
        -- A file went after it was listed. If its disk was unmounted, this ends the run.
        PERFORM _list_files(_hour_span(p_hour));
        v_code := 'GT004';
        -- If it was renamed or compressed, its feed has a new file.
        EXIT WHEN NOT v_gone <@ ARRAY(
            SELECT feed FROM pg_temp._listing
            WHERE hour = p_hour AND path NOT IN (SELECT path FROM pg_temp._fed_files WHERE hour = p_hour)
        );
    END LOOP;

    -- Without a worker of the cluster, no other hour could load either.
    PERFORM _require_citus_workers(p_hour);
    IF v_code NOT IN ('GT002', 'GT003') THEN
        PERFORM _count_outcome(p_call.call_id, p_has_failed => TRUE);
    END IF;
    RETURN _log_failure(p_call, p_hour, CASE v_code WHEN 'GT003' THEN 'held' ELSE 'failed' END, v_error, v_hint);
END
$$;

COMMENT ON FUNCTION _try_hour IS 'Promotes an hour or logs why not. A file that has changed meanwhile is read again.';
