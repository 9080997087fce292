CREATE OR REPLACE FUNCTION _log_merge(
    p_hour timestamp, p_inserted bigint, p_reprocess boolean, p_started timestamptz, p_call bigint
)
RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
BEGIN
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
        extract(EPOCH FROM clock_timestamp() - p_started) + trial.seconds,
        clock_timestamp(),
        clock_timestamp()
    FROM
        (
            SELECT min(max_rows), coalesce(sum(seconds) FILTER (WHERE fed_at < p_started), 0) FROM pg_temp._staged_files
        ) AS trial (max_rows, seconds),
        _count_changes() AS counts;

    INSERT INTO _history (action, hour, state, added, changed, removed, detail, pid)
    SELECT
        CASE WHEN p_reprocess THEN 'reprocess' ELSE 'run' END, hour, replace(state, 'retired', 'done'),
        added, changed, removed,
        format(
            '%s read = %s kept + %s duplicate + %s rejected%s; %s added, %s changed, %s removed (%s s)',
            read, kept, duplicate, rejected, ' + ' || nullif(forgotten, 0) || ' forgotten',
            added, changed, removed, round(seconds::numeric, 1)
        ),
        _caller_pid(p_call)
    FROM hour_status
    WHERE hour = p_hour;
END
$$;

COMMENT ON FUNCTION _log_merge IS 'Records the staged hour as finished.';
