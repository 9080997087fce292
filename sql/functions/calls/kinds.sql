-- The kinds of job, and the stages of each.

-- A stage may skip later ones that have nothing to do, or have some come again, perhaps after a pause.
CREATE OR REPLACE FUNCTION _stages_of(p_kind text)
RETURNS name[]
LANGUAGE plpgsql IMMUTABLE
AS $$
DECLARE
    v_load constant name[] := '{_start_run, _queue_hashing, _queue_loading}'::name[];
    v_erase constant name[] := ARRAY[
        '_queue_returned_exports', '_begin_erasure',
        '_queue_row_search', '_queue_erasing',  -- What final_db shows goes first, since reading files may take long.
        '_queue_file_search', '_queue_erasing',
        '_queue_scrubbing',
        '_queue_recount', '_finish_recount', '_scrub_absent_months',
        '_queue_analyzing',
        '_close_requests'
    ]::name[];
BEGIN
    RETURN CASE p_kind
        WHEN 'forget' THEN v_erase
        WHEN 'run' THEN v_load || '{_finish_loading}' || v_erase
        WHEN 'reprocess' THEN v_load || '{_remove_extras, _finish_loading}' || v_erase
        WHEN 'restore' THEN '{_reopen_month}' || v_load || '{_finish_loading}' || v_erase
        WHEN 'import' THEN '{_finish_import}' || v_erase  -- _start_import adds the tasks, with the caller's rights.
        WHEN 'retire' THEN '{_start_retirement, _note_retiring_authors, _drop_checked_month}'
        WHEN 'verify' THEN '{_drop_findings, _queue_audit, _keep_findings}'
        WHEN 'preview' THEN '{_drop_findings, _queue_audit, _keep_findings}'
        WHEN 'metrics' THEN '{_start_tracking, _queue_recount, _finish_recount}'
    END;
END
$$;

CREATE OR REPLACE FUNCTION _open_job(
    p_kind text,
    p_jobs integer,
    p_span tsrange DEFAULT NULL,
    p_arguments jsonb DEFAULT '{}',
    p_is_scheduled boolean DEFAULT FALSE
)
RETURNS bigint
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
AS $$
DECLARE
    v_job bigint;
BEGIN
    IF p_jobs < 1 THEN
        RAISE 'a call needs at least one job' USING ERRCODE = 'invalid_parameter_value';
    END IF;
    PERFORM _lock_out_install();
    INSERT INTO _jobs (kind, stages, hours, arguments, is_scheduled, connections, version)
    SELECT p_kind, _stages_of(p_kind), multirange(p_span), p_arguments, p_is_scheduled, coalesce(p_jobs, jobs), version
    FROM settings
    RETURNING job_id INTO v_job;
    INSERT INTO _runs (job_id, is_scheduled, hours) SELECT v_job, p_is_scheduled, p_span WHERE p_kind = 'run';
    RETURN v_job;
END
$$;
GRANT EXECUTE ON FUNCTION _open_job TO geotweets_operator;
