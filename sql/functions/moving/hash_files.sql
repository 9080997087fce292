CREATE OR REPLACE FUNCTION _hash_files(p_call bigint, p_task integer, OUT news text, OUT is_bad boolean)
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
SET jit = off
AS $$
DECLARE
    v_call _calls := _own_call(p_call, '_hash_files');
    v_task _tasks;
    v_found jsonb;
    v_unchanged bigint;
BEGIN
    SELECT * INTO STRICT v_task FROM _tasks WHERE (call_id, task) = (p_call, p_task);
    v_found := (SELECT jsonb_agg(c) FROM _checksums(v_task.input) AS c);

    -- A row that is locked is being replaced by a merge.
    UPDATE _files AS f SET mtime_ns = same.mtime_ns
    FROM (
        SELECT logged.file_id, found.mtime_ns
        FROM jsonb_populate_recordset(NULL::_files, v_found) AS found
        JOIN _files AS logged USING (path, size, checksum)
        FOR NO KEY UPDATE OF logged SKIP LOCKED
    ) AS same
    WHERE f.file_id = same.file_id;
    GET DIAGNOSTICS v_unchanged = ROW_COUNT;

    news := format(
        'hashed files with a new mtime, up to %s: %s of %s are unchanged',
        _hour_label(v_task.hour), v_unchanged, jsonb_array_length(v_task.input)
    );
    is_bad := FALSE;
    INSERT INTO _history (action, detail, pid) VALUES ('hash', news, v_call.pid);
    UPDATE _tasks SET result = to_jsonb(v_unchanged) WHERE (call_id, task) = (p_call, p_task);
END
$$;

COMMENT ON FUNCTION _hash_files IS
'A task: logs the new mtime of each file that still has its logged size and checksum.';
GRANT EXECUTE ON FUNCTION _hash_files TO geotweets_operator;
