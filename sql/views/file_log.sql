CREATE OR REPLACE VIEW file_log AS
SELECT
    path,
    feed::text AS feed,
    hour,
    size,
    read,
    kept,
    duplicate,
    rejected,
    repaired,
    rounded_ids,
    notes,
    mtime_ns,
    loaded_at,
    corrected_times,
    checksum,
    forgotten
FROM _files
WHERE feed <> 'import';

COMMENT ON VIEW file_log IS 'One row a loaded file: read = kept + duplicate + rejected + forgotten.';
GRANT SELECT ON file_log TO geotweets_reader;
