CREATE OR REPLACE FUNCTION _log_restore(p_day date)
RETURNS void
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
AS $$
DECLARE
    v_month date := _month_of_day(p_day);
    v_news text := 'restored ' || to_char(v_month, 'YYYY-MM');
BEGIN
    PERFORM _lock_out_install();
    IF (_month_state(v_month)).state IS NULL THEN
        INSERT INTO _history (action, state, detail) VALUES ('restore', 'done', v_news);
        RAISE NOTICE '%', v_news;
    END IF;
END
$$;

COMMENT ON FUNCTION _log_restore IS 'The last step of restore_month: records that the month is whole, if it is.';
GRANT EXECUTE ON FUNCTION _log_restore TO geotweets_operator;
