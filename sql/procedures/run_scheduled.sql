CREATE OR REPLACE PROCEDURE run_scheduled()
LANGUAGE plpgsql
AS $$
DECLARE
    v_today date := (pg_catalog.now() AT TIME ZONE 'UTC')::date;
    v_schedule @schema@.schedule := (SELECT s FROM @schema@.schedule AS s);
BEGIN
    IF v_schedule.cron IS NULL THEN
        RAISE 'nothing is scheduled' USING
            ERRCODE = 'object_not_in_prerequisite_state',
            HINT = 'Run `geotweets schedule`, with --off to remove a job that is left over.';
    END IF;
    -- Nobody reads a job's notices, and a background worker stalls once 64 kB of them are unread.
    SET client_min_messages = error;
    CALL @schema@.run_range(v_today - v_schedule.lookback_days, v_today - 1, v_schedule.jobs);
END
$$;

COMMENT ON PROCEDURE run_scheduled IS 'The pg_cron job: loads what is new or changed in the lookback, up to yesterday.';
GRANT EXECUTE ON PROCEDURE run_scheduled TO geotweets_operator;
