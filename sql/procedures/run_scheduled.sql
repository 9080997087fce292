CREATE OR REPLACE PROCEDURE run_scheduled()
LANGUAGE plpgsql
AS $$
DECLARE
    v_schedule @schema@.schedule := (SELECT s FROM @schema@.schedule AS s);
BEGIN
    IF v_schedule.cron IS NULL THEN
        RAISE 'nothing is scheduled' USING
            ERRCODE = 'object_not_in_prerequisite_state',
            HINT = 'Run `geotweets schedule`, with --off to remove a job that is left over.';
    END IF;
    CALL @schema@._run_job(@schema@._open_job(
        'run', v_schedule.jobs,
        @schema@._day_span(@schema@._days_ago(v_schedule.lookback_days), @schema@._days_ago(1)), p_is_scheduled => TRUE
    ));
END
$$;

COMMENT ON PROCEDURE run_scheduled IS 'The pg_cron job: loads what is new or changed in the lookback, up to yesterday.';
GRANT EXECUTE ON PROCEDURE run_scheduled TO geotweets_operator;
