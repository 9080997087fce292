CREATE OR REPLACE VIEW running_hours AS
SELECT
    timestamp 'epoch' + l.objid::integer * interval '1 hour' AS hour,
    l.pid
FROM pg_catalog.pg_locks AS l
INNER JOIN pg_catalog.pg_database AS d ON l.database = d.oid
WHERE
    d.datname = current_database()
    AND l.locktype = 'advisory'
    AND l.granted
    -- The two keys that _lock_hour takes.
    AND l.classid = '_hours'::regclass
    AND l.objsubid = 2;

COMMENT ON VIEW running_hours IS 'The hours being worked on now. Join pg_stat_activity on pid for more.';
GRANT SELECT ON running_hours TO geotweets_reader;
