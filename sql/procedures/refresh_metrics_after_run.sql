CREATE OR REPLACE PROCEDURE refresh_metrics_after_run()
LANGUAGE plpgsql
AS $$
DECLARE
    v_jobs integer := (SELECT jobs FROM @schema@.schedule);
BEGIN
    CALL @schema@._wait_for_scheduled_run();
    SET client_min_messages = error;  -- As in run_scheduled.
    CALL @schema@.refresh_metrics(p_jobs => v_jobs);
END
$$;

COMMENT ON PROCEDURE refresh_metrics_after_run IS 'The pg_cron job of --metrics: waits for the load, however it ends.';
GRANT EXECUTE ON PROCEDURE refresh_metrics_after_run TO geotweets_operator;
