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
    v_ids bigint[];
    v_lowest bigint;
    v_highest bigint;
    v_repeated bigint;
    v_buckets bigint[];
    v_ends bigint[];
    v_outranked bigint[];
BEGIN
    PERFORM _drop_forgotten_imports();
    SELECT array_agg(message_id), min(message_id), max(message_id), min(message_id) FILTER (WHERE is_repeat)
    INTO v_ids, v_lowest, v_highest, v_repeated
    FROM (SELECT message_id, message_id = lag(message_id) OVER (ORDER BY message_id) FROM pg_temp._changes)
        AS staged (message_id, is_repeat);
    IF v_repeated IS NOT NULL THEN
        RAISE '% has tweet % more than once', p_source, v_repeated
            USING ERRCODE = 'unique_violation', HINT = 'Keep one copy of each, and import again.';
    END IF;

    SELECT array_agg(bucket), array_agg(lowest) || array_agg(highest) INTO v_buckets, v_ends
    FROM (SELECT _id_bucket(id), min(id), max(id) FROM unnest(v_ids) AS id GROUP BY 1) AS b (bucket, lowest, highest);
    PERFORM _lock_buckets(v_buckets);
    PERFORM _ensure_partitions(v_ends, p_may_refill => TRUE);

    IF EXISTS (SELECT 1 FROM final_db WHERE message_id BETWEEN v_lowest AND v_highest) THEN
        MERGE INTO pg_temp._changes AS c
        USING _stored_rows(v_ids) AS f ON f.message_id = c.message_id
        WHEN MATCHED AND c.tweet *= ROW(f.*)::final_db THEN DELETE  -- By bytes, since 0 equals -0.
        WHEN MATCHED THEN UPDATE SET change = 'change';
    END IF;

    -- Against a file that outranks it, an imported row is only set aside.
    DELETE FROM _displaced_imports
    WHERE message_id BETWEEN v_lowest AND v_highest AND message_id IN (SELECT unnest(v_ids));
    v_outranked := ARRAY(
        SELECT unnest(ids) FROM _file_ids JOIN _files USING (file_id)
        WHERE bucket = ANY (v_buckets) AND hour IS NOT NULL
            AND _precedence(feed, hour, path) < _precedence('import', NULL, p_source)
    );
    WITH displaced AS (DELETE FROM pg_temp._changes WHERE message_id = ANY (v_outranked) RETURNING tweet)
    INSERT INTO _displaced_imports SELECT (tweet).* FROM displaced;

    PERFORM _apply_changes();
    TRUNCATE pg_temp._changes;

    INSERT INTO _file_ids
    SELECT v_file_id, _id_bucket(id), array_agg(id) FROM unnest(v_ids) AS id GROUP BY 2
    ON CONFLICT (file_id, bucket) DO UPDATE
    SET ids = ARRAY(SELECT unnest(_file_ids.ids) UNION SELECT unnest(excluded.ids));
END
$$;

COMMENT ON FUNCTION _import_staged IS 'Merges the staged rows of an old table, below Salzburg and above CGA.';
