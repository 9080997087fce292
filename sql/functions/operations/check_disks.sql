CREATE OR REPLACE FUNCTION _check_disks()
RETURNS TABLE (subject text, ok boolean, detail text, fix text)
LANGUAGE sql
SET search_path FROM CURRENT
AS $$
    WITH needed AS (
        -- Two more weeks like the last two. A tweet takes about 500 bytes, as a row or in an export.
        SELECT coalesce(sum(kept) * 500, 0) + (SELECT round(min_free_gb * pg_size_bytes('1 GB')) FROM settings) AS bytes
        FROM _files
        WHERE hour > (SELECT max(hour) FROM _files) - interval '14 days'
    ), disks AS (
        SELECT CASE what WHEN 'exports' THEN 'output disk' ELSE 'database disk' END AS subject, min(free) AS free
        FROM _disks(), unnest(holds) AS what
        GROUP BY 1
    )
    SELECT
        subject,
        free >= bytes,
        format('%s free', pg_size_pretty(free)),
        CASE WHEN free < bytes THEN
            format('Make room: min_free_gb and the next two weeks may take %s.', pg_size_pretty(bytes))
        END
    FROM needed, disks
    ORDER BY subject;
$$;

COMMENT ON FUNCTION _check_disks IS 'A part of doctor: the database and the exports have room to grow.';
