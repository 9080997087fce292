CREATE OR REPLACE FUNCTION _check_disks()
RETURNS TABLE (subject text, ok boolean, detail text, fix text)
LANGUAGE sql
SET search_path FROM CURRENT
AS $$
    WITH needed AS (
        -- Two more weeks like the last two. A tweet takes about 500 bytes, as a row or in an export.
        SELECT greatest(sum(kept) * 500, pg_size_bytes('1 GB')) AS bytes
        FROM _files
        WHERE hour > (SELECT max(hour) FROM _files) - interval '14 days'
    )
    SELECT
        disk.subject,
        free >= needed.bytes,
        format('%s free', pg_size_pretty(free)),
        CASE WHEN free < needed.bytes THEN
            format('Make room: the next two weeks may take %s.', pg_size_pretty(needed.bytes))
        END
    FROM
        needed,
        settings,
        -- The feeder starts in the server's data directory.
        _ask_program('machine', '.', output_dir) AS machine,
        LATERAL (VALUES ('database disk', '.'), ('output disk', output_dir)) AS disk (subject, folder),
        CAST(machine -> 'free_bytes' -> disk.folder AS numeric) AS free
    WHERE free IS NOT NULL AND (disk.folder = '.' OR export_format <> 'off');
$$;

COMMENT ON FUNCTION _check_disks IS 'A part of doctor: the database and the exports have room to grow.';
