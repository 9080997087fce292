CREATE OR REPLACE FUNCTION _start_tracking(p_recount boolean)
RETURNS void
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
AS $$
BEGIN
    IF NOT (SELECT track_changes FROM settings) THEN
        -- Waits for the running hours, which would commit their tweets without noting them.
        LOCK TABLE settings IN EXCLUSIVE MODE;
        UPDATE settings SET track_changes = TRUE;
    ELSIF p_recount IS NOT TRUE THEN
        RETURN;
    END IF;
    PERFORM _lock_metrics();
    UPDATE _metrics_state SET queue_every_hour = TRUE;
END
$$;

COMMENT ON FUNCTION _start_tracking IS
'A step of refresh_metrics: has merges note their changes from now on, and asks for a count of what is there.';
GRANT EXECUTE ON FUNCTION _start_tracking TO geotweets_operator;
