-- Release 0.1.0 accepted files without a checksum, so a copy of one would not count as accepted.
SELECT _prepare_staging();
WITH unhashed AS (
    SELECT jsonb_agg(DISTINCT path) AS paths FROM _accepted_files
    WHERE checksum IS NULL
)

UPDATE _accepted_files AS a SET checksum = hashed.checksum
FROM unhashed, _checksums(unhashed.paths) AS hashed
WHERE (a.path, a.size, a.mtime_ns) = (hashed.path, hashed.size, hashed.mtime_ns) AND a.checksum IS NULL;
