CREATE OR REPLACE FUNCTION _reopen_month(p_day date, p_jobs integer)
RETURNS tsrange[]
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
SET jit = off
AS $$
DECLARE
    v_month date := _month_of_day(p_day);
    v_label text := to_char(v_month, 'YYYY-MM');
    v_file_ids integer[];
    v_gone text;
BEGIN
    PERFORM _open_call('', p_jobs);  -- What would end the run at its start must leave the month as it is.
    PERFORM _require_export_folder();
    DELETE FROM _calls WHERE pid = pg_backend_pid();
    IF (_month_state(v_month)).state IS NULL THEN
        RAISE NOTICE 'final_db lacks nothing that was loaded of %', v_label;
        RETURN '{}'::tsrange[];
    END IF;

    PERFORM _list_files(range_merge(_hours_of_month(v_month)));
    v_gone := _gone_file(coalesce((_month_state(v_month)).file_ids, ARRAY(SELECT _files_of_month(v_month))));
    IF v_gone IS NOT NULL THEN
        RAISE 'cannot restore %: %', v_label, _for_client(v_gone) USING
            ERRCODE = 'object_not_in_prerequisite_state',
            HINT = 'Put it back. To do without it, put back only its header, and reprocess its hour.';
    END IF;

    PERFORM _lock_metrics();
    -- Waits for the loaders, which may be logging a file of the month without its rows.
    PERFORM _lock_table('final_db', 'SHARE ROW EXCLUSIVE');
    IF (_month_state(v_month)).state <> 'partly restored' THEN
        v_file_ids := ARRAY(SELECT _files_of_month(v_month));
        PERFORM _note_retired_for_metrics(ARRAY(SELECT bucket FROM _retired_buckets WHERE month = v_month));
        DELETE FROM _retired_months WHERE month = v_month;
        PERFORM _ensure_partitions(ARRAY[first_id_at(v_month)], p_may_refill => TRUE) WHERE v_file_ids <> '{}';

        DELETE FROM _refills WHERE month = v_month;
        INSERT INTO _refills
        SELECT v_month, file_id, loaded_at, pg_relation_filenode(to_regclass(_partition_name(v_month)))
        FROM _files WHERE file_id = ANY (v_file_ids);
    END IF;
    -- A month whose tweets are all forgotten has no file to wait for.
    INSERT INTO _history (action, state, detail)
    VALUES ('restore', CASE WHEN v_file_ids = '{}' THEN 'done' ELSE 'started' END, 'restoring ' || v_label);

    -- The month itself goes last, because a run over it fails unless it ends whole.
    RETURN ARRAY(SELECT span FROM unnest(_hours_of_month(v_month)) AS span ORDER BY span @> v_month::timestamp, span);
END
$$;

COMMENT ON FUNCTION _reopen_month IS
'A step of restore_month: makes the month''s files pending again, and gives the spans of hours to run.';
GRANT EXECUTE ON FUNCTION _reopen_month TO geotweets_operator;
