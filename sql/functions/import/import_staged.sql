CREATE OR REPLACE FUNCTION _import_staged(p_source text)
RETURNS void
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
SET jit = off
SET work_mem = '64MB'
SET plan_cache_mode = force_custom_plan
AS $$
DECLARE
    v_file_id integer := (SELECT file_id FROM _files WHERE path = p_source AND feed = 'import');
    v_provenance _file_ids[];
    v_buckets bigint[];
    v_ends bigint[];
    v_has_repeats boolean;
BEGIN
    PERFORM _drop_forgotten_imports();
    SELECT
        array_agg(ROW(v_file_id, bucket, ids)::_file_ids), array_agg(bucket),
        array_agg(ids[1]) || array_agg(ids[cardinality(ids)]), bool_or(cardinality(ids) < rows)
    INTO v_provenance, v_buckets, v_ends, v_has_repeats
    FROM (
        SELECT _id_bucket(message_id), array_agg(DISTINCT message_id ORDER BY message_id), count(*)
        FROM pg_temp._old_rows
        GROUP BY 1
    ) AS staged (bucket, ids, rows);
    IF v_has_repeats THEN
        RAISE '% has tweet % more than once', p_source,
            (SELECT message_id FROM pg_temp._old_rows GROUP BY 1 HAVING count(*) > 1 ORDER BY 1 LIMIT 1)
            USING ERRCODE = 'unique_violation', HINT = 'Keep one copy of each, and import again.';
    END IF;

    PERFORM _lock_buckets(v_buckets);
    PERFORM _ensure_partitions(v_ends, p_may_refill => TRUE);
    PERFORM _guard_missing_month(month, p_may_refill => FALSE)
    FROM _retired_months WHERE month IN (SELECT date_trunc('month', id_time(unnest(v_ends))));
    PERFORM _contest_old_rows(p_source, v_buckets, min(id), max(id)) FROM unnest(v_ends) AS id;
    PERFORM _apply_changes();
    INSERT INTO final_db SELECT * FROM pg_temp._old_rows;
    TRUNCATE pg_temp._old_rows, pg_temp._changes;

    INSERT INTO _file_ids
    SELECT * FROM unnest(v_provenance)
    ON CONFLICT (file_id, bucket) DO UPDATE
    SET ids = ARRAY(SELECT unnest(_file_ids.ids) UNION SELECT unnest(excluded.ids));
END
$$;

COMMENT ON FUNCTION _import_staged IS 'Merges the staged rows of an old table, below Salzburg and above CGA.';
