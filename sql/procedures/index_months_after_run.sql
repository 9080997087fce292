CREATE OR REPLACE PROCEDURE index_months_after_run()
LANGUAGE plpgsql
AS $$
BEGIN
    SET client_min_messages = error;  -- As in run_scheduled, nobody reads the notices.
    CALL @schema@._wait_for_scheduled_run();
    CALL @schema@.index_months();
END
$$;

COMMENT ON PROCEDURE index_months_after_run IS 'The pg_cron job of --index: waits for the load, however it ends.';
GRANT EXECUTE ON PROCEDURE index_months_after_run TO geotweets_operator;
