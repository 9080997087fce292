CREATE OR REPLACE FUNCTION _log_files(p_hour timestamp)
RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
BEGIN
    DELETE FROM _files WHERE hour = p_hour;
    -- 0.1.0 accepted files without one.
    UPDATE _accepted_files AS a SET checksum = s.checksum
    FROM pg_temp._staged_files AS s
    WHERE (a.path, a.size, a.mtime_ns) = (s.path, s.size, s.mtime_ns) AND a.checksum IS NULL;

    WITH logged AS (
        INSERT INTO _files (
            path, feed, hour, size, mtime_ns, checksum,
            read, kept, duplicate, forgotten_ids, rejected, repaired, rounded_ids, corrected_times, notes
        )
        SELECT
            path, feed, hour, size, mtime_ns, checksum,
            rows + rejected, kept, rows - kept - coalesce(cardinality(forgotten_ids), 0), coalesce(forgotten_ids, '{}'),
            rejected, repaired, rounded_ids, corrected_times,
            CASE WHEN damage IS NULL THEN notes ELSE notes || ('accepted, though ' || damage) END
        FROM pg_temp._staged_files
        WHERE NOT missing
        RETURNING file_id, path
    ),
    numbered AS (
        SELECT file_id, file_rank FROM logged JOIN pg_temp._staged_files USING (path)
    ),
    provenance AS (
        INSERT INTO _file_ids SELECT file_id, bucket, ids FROM numbered JOIN pg_temp._staged_ids USING (file_rank)
    )
    INSERT INTO _bad_records
    SELECT file_id, line, outcome, cause, detail, raw
    FROM numbered JOIN pg_temp._staged_bad_records USING (file_rank);
END
$$;

COMMENT ON FUNCTION _log_files IS 'Replaces the hour''s files, provenance and bad records with the staged ones.';
