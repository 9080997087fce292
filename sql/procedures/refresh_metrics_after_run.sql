CREATE OR REPLACE PROCEDURE refresh_metrics_after_run()
LANGUAGE plpgsql
AS $$
DECLARE
    v_jobs integer := (SELECT jobs FROM @schema@.schedule);
BEGIN
    CALL @schema@._wait_for_scheduled_run();
    CALL @schema@._run_job(@schema@._open_job('metrics', v_jobs, p_is_scheduled => TRUE));
END
$$;

COMMENT ON PROCEDURE refresh_metrics_after_run IS 'The pg_cron job of --metrics: waits for the load, however it ends.';
GRANT EXECUTE ON PROCEDURE refresh_metrics_after_run TO geotweets_operator;
