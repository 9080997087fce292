CREATE OR REPLACE PROCEDURE index_months_after_run()
LANGUAGE plpgsql
AS $$
BEGIN
    CALL @schema@._wait_for_scheduled_run();
    CALL @schema@._build_missing_indexes(p_quietly => TRUE);  -- Nobody reads pg_cron's notices.
END
$$;

COMMENT ON PROCEDURE index_months_after_run IS 'The pg_cron job of --index: waits for the load, however it ends.';
GRANT EXECUTE ON PROCEDURE index_months_after_run TO geotweets_operator;
