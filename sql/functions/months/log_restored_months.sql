CREATE OR REPLACE FUNCTION _log_restored_months()
RETURNS void
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
AS $$
DECLARE
    v_news text;
BEGIN
    PERFORM _lock_out_install();
    FOR v_news IN
        WITH whole AS (
            DELETE FROM _refills
            WHERE month = ANY (ARRAY(
                SELECT month FROM (SELECT DISTINCT month FROM _refills OFFSET 0) AS refilled
                WHERE (_month_state(month)).state IS NULL
            ))
            RETURNING month
        )
        INSERT INTO _history (action, state, detail)
        SELECT DISTINCT 'restore', 'done', 'restored ' || to_char(month, 'YYYY-MM') FROM whole
        RETURNING detail
    LOOP
        RAISE NOTICE '%', v_news;
    END LOOP;
END
$$;

COMMENT ON FUNCTION _log_restored_months IS
'A step of _run_hours: records the months that are whole again, whichever call brought their last hour back.';
GRANT EXECUTE ON FUNCTION _log_restored_months TO geotweets_operator;
