-- What pg_cron runs, and how the jobs that follow the load wait for it.

-- The arguments of cron.schedule_in_database that carry out the schedule.
CREATE OR REPLACE FUNCTION _cron_jobs()
RETURNS TABLE (jobname text, schedule text, command text, database text, username text)
LANGUAGE sql STABLE
SET search_path FROM CURRENT
AS $$
    -- pg_cron keeps 63 bytes of a name, too few to spell out the database and the schema.
    SELECT
        format('geotweets %s %s', job.name, left(md5(format('%I.%I', current_database(), current_schema())), 12)),
        s.cron,
        format('CALL %I.%I()', current_schema(), job.routine),
        current_database(),
        s.role
    FROM
        schedule AS s,
        LATERAL (
            SELECT 'load', 'run_scheduled'
            UNION ALL
            SELECT 'metrics', 'refresh_metrics_after_run' WHERE s.metrics
            UNION ALL
            SELECT 'index', 'index_months_after_run' WHERE s.indexes
        ) AS job (name, routine);
$$;
GRANT EXECUTE ON FUNCTION _cron_jobs TO geotweets_reader;

-- The days that a daily run loads, unless it is given another number.
CREATE OR REPLACE FUNCTION _default_lookback()
RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN 14;
GRANT EXECUTE ON FUNCTION _default_lookback TO geotweets_reader;

-- What follows the load is a pg_cron job of its own, because a procedure that commits cannot catch an error:
-- in one job, a failed hour would stop the metrics, or failed metrics the load.
CREATE OR REPLACE PROCEDURE _wait_for_scheduled_run()
LANGUAGE plpgsql
AS $$
BEGIN
    LOOP
        PERFORM pg_catalog.pg_sleep(2);  -- The load starts in the same second as we do.
        COMMIT;
        EXIT WHEN NOT @schema@._is_schedule_running();
    END LOOP;
    COMMIT;
END
$$;
GRANT EXECUTE ON PROCEDURE _wait_for_scheduled_run TO geotweets_operator;

CREATE OR REPLACE FUNCTION _is_schedule_running()
RETURNS boolean
LANGUAGE sql SECURITY DEFINER
SET search_path FROM CURRENT
AS $$
    SELECT EXISTS (SELECT FROM _jobs WHERE kind = 'run' AND is_scheduled AND _is_running(pid, started_at));
$$;
GRANT EXECUTE ON FUNCTION _is_schedule_running TO geotweets_operator;
