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

COMMENT ON FUNCTION _cron_jobs IS 'The arguments of cron.schedule_in_database that carry out the schedule.';
GRANT EXECUTE ON FUNCTION _cron_jobs TO geotweets_reader;
