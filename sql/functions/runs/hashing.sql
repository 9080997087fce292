-- A file with only a new mtime may just have been copied. Hashing such files first leaves fewer hours to merge.

-- A stage.
CREATE OR REPLACE FUNCTION _queue_hashing(p_job _jobs)
RETURNS void
LANGUAGE sql
AS $$
    SELECT _add_tasks(p_job.job_id, '_hash_task', _hashing_tasks(p_job, array_agg(path))) FROM _touched_files();
$$;

-- Shares out logged files for hashing. NULL if there are none.
CREATE OR REPLACE FUNCTION _hashing_tasks(p_job _jobs, p_paths text[])
RETURNS _new_task[]
LANGUAGE sql STABLE
AS $$
    SELECT array_agg(task ORDER BY share)
    FROM (
        SELECT share, ROW(NULL, max(hour), jsonb_agg(path), NULL)::_new_task AS task
        FROM (
            -- One program hashes up to a gigabyte, or 500 small files. Less than 200 MB is not worth sharing.
            SELECT hour, path, floor(
                (sum(bytes) OVER (ORDER BY hour, path) - 1)
                / least(1e9, greatest(2e8, sum(bytes) OVER () / p_job.connections))
            ) AS share
            FROM unnest(p_paths) AS path JOIN _files USING (path), greatest(size, 2e6) AS bytes
        ) AS weighed
        GROUP BY share
    ) AS tasks;
$$;

-- A step: logs the new mtime of each file that still has its logged checksum.
CREATE OR REPLACE FUNCTION _hash_task(p_task _tasks, OUT outcome _outcome)
LANGUAGE plpgsql
AS $$
DECLARE
    v_found jsonb := (SELECT jsonb_agg(c) FROM _checksums(p_task.input) AS c);
    v_unchanged bigint;
BEGIN
    -- A row that is locked is being replaced by a merge.
    UPDATE _files AS f SET mtime_ns = same.mtime_ns
    FROM (
        SELECT logged.file_id, hashed.mtime_ns
        FROM jsonb_populate_recordset(NULL::_files, v_found) AS hashed
        JOIN _files AS logged USING (path)
        WHERE _is_same_version((hashed.size, NULL, hashed.checksum), (logged.size, logged.mtime_ns, logged.checksum))
        FOR NO KEY UPDATE OF logged SKIP LOCKED
    ) AS same
    WHERE f.file_id = same.file_id;
    GET DIAGNOSTICS v_unchanged = ROW_COUNT;

    outcome.news := format(
        'hashed files with a new mtime, up to %s: %s of %s are unchanged',
        _hour_label(p_task.hour), v_unchanged, jsonb_array_length(p_task.input)
    );
    INSERT INTO _history (action, detail, pid) VALUES ('hash', outcome.news, (_current_job()).pid);
END
$$;
