CREATE OR REPLACE FUNCTION _log_merge(p_hour timestamp, p_inserted bigint, p_reprocess boolean, p_started timestamptz)
RETURNS void
LANGUAGE sql
SET search_path FROM CURRENT
AS $$
    DELETE FROM _hours WHERE hour = p_hour;

    INSERT INTO _hours (hour, state, max_rows, added, changed, removed, reprocessed, seconds, attempted_at, merged_at)
    SELECT
        p_hour,
        CASE WHEN trial.max_rows IS NULL THEN 'done' ELSE 'partial' END,
        trial.max_rows,
        counts.added + p_inserted,
        counts.changed,
        counts.removed,
        p_reprocess,
        extract(EPOCH FROM clock_timestamp() - p_started),
        clock_timestamp(),
        clock_timestamp()
    FROM (SELECT min(max_rows) AS max_rows FROM pg_temp.staged_files) AS trial, _count_changes() AS counts;
$$;

COMMENT ON FUNCTION _log_merge IS 'Records the staged hour as finished.';
