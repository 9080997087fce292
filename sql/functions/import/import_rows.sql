CREATE OR REPLACE FUNCTION _import_rows(p_source text, p_rows final_db[])
RETURNS void
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
SET jit = off
SET work_mem = '64MB'
AS $$
DECLARE
    v_ids bigint[] := ARRAY(SELECT message_id FROM unnest(p_rows));
    v_buckets bigint[] := ARRAY(SELECT DISTINCT _id_bucket(unnest(v_ids)));
    v_repeated bigint := (SELECT id FROM unnest(v_ids) AS id GROUP BY id HAVING count(*) > 1 LIMIT 1);
    v_file_id integer;
BEGIN
    IF v_repeated IS NOT NULL THEN
        RAISE '% has tweet % more than once', p_source, v_repeated
            USING ERRCODE = 'unique_violation', HINT = 'Keep one copy of each, and import again.';
    END IF;
    PERFORM _lock_out_install();
    PERFORM _prepare_staging();
    PERFORM _clear_staging();

    -- Without rows the import is finished, and another one starts from the beginning.
    INSERT INTO _imports VALUES (p_source, (SELECT max(id) FROM unnest(v_ids) AS id))
    ON CONFLICT (source) DO UPDATE SET resume_after = excluded.resume_after;
    INSERT INTO _files (path, feed) VALUES (p_source, 'import')
    ON CONFLICT (path) DO UPDATE SET loaded_at = excluded.loaded_at WHERE _files.feed = 'import'
    RETURNING file_id INTO STRICT v_file_id;

    PERFORM _lock_buckets(v_buckets);
    PERFORM _ensure_partitions(v_ids, p_may_refill => TRUE);

    -- Against a file that outranks it, an imported row is only set aside.
    INSERT INTO pg_temp._changes
    SELECT
        CASE WHEN outranked.id IS NOT NULL THEN 'displace' WHEN f.message_id IS NULL THEN 'add' ELSE 'change' END,
        r.message_id,
        ROW(r.*)::final_db
    FROM unnest(p_rows) AS r
    LEFT JOIN (
        SELECT DISTINCT unnest(ids) AS id FROM _file_ids JOIN _files USING (file_id)
        WHERE bucket = ANY (v_buckets) AND hour IS NOT NULL
            AND _precedence(feed, hour, path) < _precedence('import', NULL, p_source)
    ) AS outranked ON outranked.id = r.message_id
    LEFT JOIN _stored_row(r.message_id) AS f ON TRUE
    WHERE ROW(r.*)::final_db *<> ROW(f.*)::final_db;  -- By bytes, since 0 equals -0.

    DELETE FROM _displaced_imports WHERE message_id = ANY (v_ids);
    WITH displaced AS (DELETE FROM pg_temp._changes WHERE change = 'displace' RETURNING tweet)
    INSERT INTO _displaced_imports SELECT (tweet).* FROM displaced;
    PERFORM _apply_changes();
    TRUNCATE pg_temp._changes;

    INSERT INTO _file_ids
    SELECT v_file_id, _id_bucket(id), array_agg(id) FROM unnest(v_ids) AS id GROUP BY 2
    ON CONFLICT (file_id, bucket) DO UPDATE
    SET ids = ARRAY(SELECT unnest(_file_ids.ids) UNION SELECT unnest(excluded.ids));
END
$$;

COMMENT ON FUNCTION _import_rows IS 'A step of import_table: merges one batch, below Salzburg and above CGA.';
