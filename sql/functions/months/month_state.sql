CREATE OR REPLACE FUNCTION _month_state(p_month date, OUT state text, OUT file_ids integer[])
LANGUAGE plpgsql STABLE
SET search_path FROM CURRENT
SET plan_cache_mode = force_custom_plan
AS $$
DECLARE
    v_table pg_class;
    v_has_rows boolean;
BEGIN
    IF EXISTS (SELECT FROM _retired_months WHERE month = p_month) THEN
        state := 'retired';  -- Without its files: listing those of many months would slow every run.
        RETURN;
    END IF;

    SELECT * INTO v_table FROM pg_class
    WHERE relname = _partition_name(p_month) AND relnamespace = quote_ident(current_schema())::regnamespace;

    -- TRUNCATE resets the estimate. Trusting it keeps a monitor from waiting behind a VACUUM FULL.
    v_has_rows := v_table.relispartition AND v_table.reltuples > 0;
    IF v_table.relispartition AND NOT v_has_rows THEN
        -- By name, as final_db may not yet know of a new partition. It comes first for the order of locks.
        -- Without LIMIT, Citus would fetch the whole month.
        EXECUTE format(
            'SELECT EXISTS (SELECT 1 FROM ONLY final_db WHERE FALSE) OR EXISTS (SELECT 1 FROM %I LIMIT 1)', v_table.relname
        ) INTO v_has_rows;
    ELSIF v_has_rows IS NOT TRUE THEN
        -- The partition may have been renamed.
        v_has_rows := EXISTS (
            SELECT 1 FROM final_db
            WHERE message_id BETWEEN first_id_at(p_month) AND _last_id_before(p_month + interval '1 month')
            LIMIT 1
        );
    END IF;

    -- A restore that has yet to write its first row has begun all the same.
    IF NOT v_has_rows AND NOT EXISTS (
        SELECT FROM _refills JOIN _files USING (file_id) WHERE month = p_month AND partition_file = v_table.relfilenode
    ) THEN
        file_ids := ARRAY(SELECT _files_of_month(p_month));
        state := CASE
            WHEN file_ids = '{}' THEN NULL
            WHEN v_table.relispartition THEN 'emptied'
            WHEN v_table.oid IS NOT NULL THEN 'detached'
            ELSE 'dropped'
        END;
        RETURN;
    END IF;

    -- A file that is merged again gets another id. An import keeps its own.
    file_ids := ARRAY(
        SELECT DISTINCT f.file_id
        FROM _refills AS r
        JOIN _files AS f USING (file_id)
        LEFT JOIN _imports AS i ON f.feed = 'import' AND i.source = f.path
        WHERE r.month = p_month AND (f.feed <> 'import' OR f.loaded_at = r.loaded_at OR i.resume_after IS NOT NULL)
    );
    state := CASE WHEN file_ids <> '{}' THEN 'partly restored' END;
END
$$;

COMMENT ON FUNCTION _month_state IS
'Why final_db lacks the tweets of a month, and the files that hold them. The state is NULL if it does not.';
