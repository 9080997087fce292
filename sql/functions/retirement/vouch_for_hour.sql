CREATE OR REPLACE FUNCTION _vouch_for_hour(p_call _calls, p_task _tasks)
RETURNS jsonb
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
DECLARE
    v_month date := (p_call.arguments ->> 'month')::date;
    v_seen jsonb;
    v_hint text;
BEGIN
    PERFORM _lock_hour(p_task.hour);
    IF p_task.input IS NULL OR (SELECT merged_at FROM _hours WHERE hour = p_task.hour) >= p_call.started_at THEN
        PERFORM _list_files(_hour_span(p_task.hour));
    END IF;
    CALL merge_hour(p_task.hour, p_call.call_id);
    PERFORM _refuse_losses(p_task.hour, p_reprocess => FALSE);

    v_seen := jsonb_build_object(
        'file_ids', ARRAY(SELECT file_id FROM _files WHERE hour = p_task.hour),
        'files', ARRAY(
            SELECT jsonb_build_object('path', path, 'size', size, 'mtime_ns', mtime_ns)
            FROM pg_temp._staged_files WHERE NOT missing
        ),
        'buckets', ARRAY(SELECT b FROM _staged_buckets(v_month) AS b)
    );
    PERFORM _refuse_retirement(
        v_month,
        format('the files of %s do not give the stored tweet %s: %s', _hour_label(p_task.hour), subject, detail),
        format(
            'If the files are right, CALL %I.reprocess_hour(%L). `geotweets verify` lists every difference.',
            current_schema(), _hour_label(p_task.hour)
        )
    )
    FROM _row_findings(p_task.hour, p_call.call_id), _month_ids(v_month)
    WHERE subject::bigint BETWEEN lowest AND highest;
    RAISE SQLSTATE 'GT099';  -- Rolling back frees the hour's locks and staging.
EXCEPTION
    WHEN SQLSTATE 'GT099' THEN
        RETURN v_seen;
    WHEN SQLSTATE 'GT002' OR SQLSTATE 'GT003' THEN
        GET STACKED DIAGNOSTICS v_hint = PG_EXCEPTION_HINT;
        PERFORM _refuse_retirement(v_month, SQLERRM, v_hint);
        RETURN NULL;
END
$$;

COMMENT ON FUNCTION _vouch_for_hour IS
'Reads an hour again, and gives what it saw. Fails unless that has the month''s rows as final_db does.';
