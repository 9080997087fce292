-- A verify that only hashes the files, and so looks at no row, log or export.

-- Notes what the listing shows, and shares out the files whose checksum is logged.
CREATE OR REPLACE FUNCTION _queue_checksums(p_job _jobs)
RETURNS void
LANGUAGE plpgsql
SET plan_cache_mode = force_custom_plan
AS $$
DECLARE
    v_tasks _new_task[];
BEGIN
    PERFORM _list_files(p_job.span);
    INSERT INTO _findings SELECT p_job.job_id, 0, to_jsonb(f) FROM _listing_findings(p_job.span) AS f;

    WITH loaded AS MATERIALIZED (
        SELECT hour, path, f.checksum FROM pg_temp._listing JOIN _files AS f USING (hour, path)
        WHERE path NOT IN (SELECT finding ->> 'subject' FROM _findings WHERE job_id = p_job.job_id)
    ), unhashed AS (
        INSERT INTO _findings
        SELECT p_job.job_id, 0, jsonb_build_object(
            'hour', hour, 'problem', 'not hashed', 'subject', path, 'detail', 'it gets a checksum when next merged'
        )
        FROM loaded WHERE checksum IS NULL
    )
    SELECT _hashing_tasks(p_job, array_agg(path)) INTO v_tasks FROM loaded WHERE checksum IS NOT NULL;
    PERFORM _add_tasks(p_job.job_id, '_audit_checksums', v_tasks);
END
$$;

-- The step: hashes some files.
CREATE OR REPLACE FUNCTION _audit_checksums(p_task _tasks, OUT outcome _outcome)
LANGUAGE plpgsql
AS $$
DECLARE
    v_hashed jsonb := (SELECT jsonb_agg(c) FROM _checksums(p_task.input) AS c);
BEGIN
    INSERT INTO _findings
    SELECT p_task.job_id, p_task.task, to_jsonb(finding) || jsonb_build_object('hour', f.hour)
    FROM jsonb_populate_recordset(NULL::_files, v_hashed) AS h JOIN _files AS f USING (path), LATERAL (
        SELECT * FROM _version_findings(path, (h.size, h.mtime_ns, h.checksum)) WHERE h.checksum IS NOT NULL
        UNION ALL
        SELECT 'unreadable', path, 'it cannot be read, or changed during the check' WHERE h.checksum IS NULL
    ) AS finding;
    outcome.news := 'hashed up to ' || _hour_label(p_task.hour);
END
$$;
