CREATE OR REPLACE FUNCTION _check_disks()
RETURNS TABLE (subject text, ok boolean, detail text, fix text)
LANGUAGE sql
SET search_path FROM CURRENT
AS $$
    WITH disks AS (
        SELECT
            CASE WHEN worker IS NOT NULL THEN 'worker disk' WHEN what = 'exports' THEN 'output disk'
                ELSE 'database disk' END AS subject,
            worker, min(free) AS free, max(share) AS share
        FROM _disks(), unnest(holds) AS what, substring(folder FROM '^Citus worker (.*)') AS worker
        GROUP BY 1, 2
    ), recent AS (
        -- Two more weeks like the last two. A tweet takes about 500 bytes, as a row or in an export.
        SELECT coalesce(sum(kept) * 500, 0) AS bytes
        FROM _files
        WHERE hour > (SELECT max(hour) FROM _files WHERE hour < now() AT TIME ZONE 'UTC') - interval '14 days'
    )
    SELECT
        subject,
        free >= needed,
        concat(pg_size_pretty(free), ' free', ' on ' || worker),
        CASE WHEN free < needed THEN
            format('Make room: min_free_gb and the next two weeks may take %s.', pg_size_pretty(needed))
        END
    FROM disks, recent, settings, round(bytes * share + min_free_gb * pg_size_bytes('1 GB')) AS needed
    ORDER BY subject, worker;
$$;

COMMENT ON FUNCTION _check_disks IS 'A part of doctor: the database and the exports have room to grow.';
