-- What follows the load is a job of its own, because a procedure that commits cannot catch an error:
-- in one job, a failed hour would stop the metrics, or failed metrics the load.
CREATE OR REPLACE PROCEDURE _wait_for_scheduled_run()
LANGUAGE plpgsql
AS $$
BEGIN
    LOOP
        PERFORM pg_catalog.pg_sleep(2);  -- The loading job starts in the same second as this one.
        COMMIT;  -- A transaction sees pg_stat_activity only as it first was.
        EXIT WHEN NOT EXISTS (
            SELECT
            FROM pg_catalog.pg_stat_activity AS a
            JOIN @schema@._cron_jobs() AS j ON (a.datname, a.query) = (j.database, j.command)
            WHERE a.state = 'active' AND a.query LIKE '%.run_scheduled()'
        );
    END LOOP;
END
$$;

COMMENT ON PROCEDURE _wait_for_scheduled_run IS 'Waits until pg_cron''s load has ended, however it ends.';
GRANT EXECUTE ON PROCEDURE _wait_for_scheduled_run TO geotweets_operator;
