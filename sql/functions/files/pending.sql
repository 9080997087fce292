-- Which of the listed hours a run must merge.

-- An hour is pending if final_db does not reflect one of its files, or if it is owed an export. A file is 'touched'
-- if it has only a new mtime. It is then unchanged after all, if it still has its checksum.
CREATE OR REPLACE FUNCTION _pending()
RETURNS TABLE (hour timestamp, path text, reason text)
LANGUAGE sql STABLE
AS $$
    -- A file is new or changed, or was loaded under another max_rows.
    SELECT l.hour, l.path, CASE
        WHEN f.checksum IS NOT NULL AND l.size = f.size
            AND h.max_rows IS NOT DISTINCT FROM (SELECT max_rows FROM settings) THEN 'touched'
        ELSE 'changed'
    END
    FROM pg_temp._listing AS l
    LEFT JOIN _files AS f USING (path)
    LEFT JOIN _hours AS h ON h.hour = l.hour
    WHERE l.hour IS NOT NULL AND (
        NOT _is_same_version((l.size, l.mtime_ns, NULL), (f.size, f.mtime_ns, f.checksum))
        OR h.max_rows IS DISTINCT FROM (SELECT max_rows FROM settings)
    )
    UNION  -- Another hour has taken some rows from a newer version of it. See hour/successors.sql.
    SELECT hour, path, 'changed' FROM _files WHERE mtime_ns IS NULL AND hour IS NOT NULL
    UNION  -- It has rotted, and the DBA has accepted that.
    SELECT hour, path, 'changed' FROM _accepted_alterations()
    UNION  -- A month that is being restored waits for it.
    SELECT hour, path, 'changed' FROM _refills JOIN _files USING (file_id) WHERE hour IS NOT NULL
    UNION  -- An export is owed. Writing it takes a merge, and so all the hour's files.
    SELECT hour, NULL, 'export owed' FROM _owed_exports AS o
    WHERE (SELECT export_format <> 'off' FROM settings)
        AND EXISTS (SELECT FROM pg_temp._listing AS l WHERE l.hour = o.hour)
        AND NOT EXISTS (
            SELECT path FROM _files WHERE hour = o.hour EXCEPT SELECT path FROM pg_temp._listing WHERE hour = o.hour
        );
$$;

-- The files of the hours that hashing may show to be unchanged.
CREATE OR REPLACE FUNCTION _touched_files()
RETURNS TABLE (hour timestamp, path text)
LANGUAGE sql STABLE
AS $$
    SELECT hour, unnest(array_agg(path)) FROM _pending() GROUP BY hour HAVING bool_and(reason = 'touched');
$$;

-- The job's hours that are pending or unfinished. Any job but a run or a restore takes the loaded ones too.
CREATE OR REPLACE FUNCTION _due_hours(p_job _jobs)
RETURNS timestamp[]
LANGUAGE plpgsql
SET plan_cache_mode = force_custom_plan
AS $$
BEGIN
    RETURN ARRAY(
        SELECT hour
        FROM (
            SELECT hour FROM _pending()
            UNION
            SELECT hour FROM _hours WHERE hour >= lower(p_job.span) AND hour < upper(p_job.span) AND error IS NOT NULL
            UNION
            SELECT hour FROM _files
            WHERE hour >= lower(p_job.span) AND hour < upper(p_job.span) AND p_job.kind NOT IN ('run', 'restore')
        ) AS due
        WHERE hour <@ p_job.hours
    );
END
$$;

-- Whether a queued hour still needs this job, or another call has dealt with it meanwhile.
CREATE OR REPLACE FUNCTION _is_still_due(p_job _jobs, p_hour timestamp)
RETURNS boolean
LANGUAGE plpgsql STABLE
AS $$
DECLARE
    v_takes_all boolean := p_job.kind NOT IN ('run', 'restore');
    v_last _hours := (SELECT h FROM _hours AS h WHERE hour = p_hour);
BEGIN
    IF v_last.error IS NOT NULL THEN
        -- If another call has tried it since ours began, we would only fail again. But a reprocess ends a hold.
        RETURN v_last.attempted_at < p_job.started_at OR v_last.state = 'held' AND v_takes_all;
    END IF;
    RETURN v_takes_all AND (v_last.reprocessed AND v_last.merged_at >= p_job.started_at) IS NOT TRUE
        OR EXISTS (SELECT FROM _pending() WHERE hour = p_hour);
END
$$;
