CREATE OR REPLACE FUNCTION _finish_recount(p_call bigint)
RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
AS $$
BEGIN
    PERFORM _own_call(p_call);
    DELETE FROM _calls WHERE call_id = p_call;
    PERFORM _lock_metrics();
    IF _queue_unsettled_users() THEN
        RETURN FALSE;
    END IF;
    UPDATE _metrics_state SET refreshed_at = now();
    RETURN TRUE;
END
$$;

COMMENT ON FUNCTION _finish_recount IS
'A step of refresh_metrics: closes the call. False if it has left more hours to count.';
GRANT EXECUTE ON FUNCTION _finish_recount TO geotweets_operator;
