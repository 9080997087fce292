CREATE OR REPLACE PROCEDURE refresh_metrics_after_run()
LANGUAGE plpgsql
AS $$
BEGIN
    CALL @schema@._wait_for_scheduled_run();
    CALL @schema@.refresh_metrics();
END
$$;

COMMENT ON PROCEDURE refresh_metrics_after_run IS 'The pg_cron job of --metrics: waits for the load, however it ends.';
GRANT EXECUTE ON PROCEDURE refresh_metrics_after_run TO geotweets_operator;
