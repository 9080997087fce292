-- The job of restore_month. It lists the month's files in _refills, which makes them pending for an ordinary run.

-- The first stage. Those of a run follow, over the hours that have tweets of the month.
CREATE OR REPLACE FUNCTION _reopen_month(p_job _jobs)
RETURNS void
LANGUAGE plpgsql
AS $$
DECLARE
    v_month date := _month_of_day((p_job.arguments ->> 'month')::date);
    v_label text := to_char(v_month, 'YYYY-MM');
    v_file_ids integer[];
    v_gone text;
BEGIN
    PERFORM _claim_folders_and_sync_ledger();  -- If this would end the run, the month must stay as it is.
    IF (_month_state(v_month)).state IS NULL THEN
        RAISE NOTICE 'final_db lacks nothing that was loaded of %', v_label;
        PERFORM _skip_stages(p_job.job_id);
        RETURN;
    END IF;

    PERFORM _list_files(range_merge(_hours_of_month(v_month)));
    v_gone := _gone_file(v_month, coalesce((_month_state(v_month)).file_ids, ARRAY(SELECT _files_of_month(v_month))));
    IF v_gone IS NOT NULL THEN
        RAISE 'cannot restore %: %', v_label, _for_client(v_gone) USING
            ERRCODE = 'object_not_in_prerequisite_state',
            HINT = 'Put it back. To do without it, put back only its header, and reprocess its hour.';
    END IF;

    PERFORM _lock_metrics();
    -- Waits for the loaders, which may be logging a file of the month without its rows.
    IF NOT _await_final_db(p_job, 'SHARE ROW EXCLUSIVE') THEN
        RETURN;
    END IF;
    IF (_month_state(v_month)).state <> 'partly restored' THEN
        v_file_ids := ARRAY(SELECT _files_of_month(v_month));
        PERFORM _note_retired_for_metrics(ARRAY(SELECT bucket FROM _retired_buckets WHERE month = v_month));
        DELETE FROM _retired_months WHERE month = v_month;
        DELETE FROM _retired_authors WHERE month = v_month;
        PERFORM _stamp_months(ARRAY[first_id_at(v_month)], p_is_refill => TRUE);
        PERFORM _ensure_partitions(ARRAY[first_id_at(v_month)], p_may_refill => TRUE) WHERE v_file_ids <> '{}';

        DELETE FROM _refills WHERE month = v_month;
        INSERT INTO _refills
        SELECT v_month, file_id, loaded_at, pg_relation_filenode(to_regclass(_partition_name(v_month)))
        FROM _files WHERE file_id = ANY (v_file_ids);
    END IF;
    -- A month whose tweets are all forgotten has no file to wait for.
    INSERT INTO _history (action, state, detail)
    VALUES ('restore', CASE WHEN v_file_ids = '{}' THEN 'done' ELSE 'started' END, 'restoring ' || v_label);

    UPDATE _jobs SET hours = _hours_of_month(v_month) WHERE job_id = p_job.job_id;
END
$$;
