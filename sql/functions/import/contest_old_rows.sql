CREATE OR REPLACE FUNCTION _contest_old_rows(p_source text, p_buckets bigint[], p_lowest bigint, p_highest bigint)
RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT
SET plan_cache_mode = force_custom_plan
SET enable_nestloop = off  -- The staging has no statistics.
AS $$
DECLARE
    v_outranked bigint[] := ARRAY(
        SELECT unnest(ids) FROM _file_ids JOIN _files USING (file_id)
        WHERE bucket = ANY (p_buckets) AND hour IS NOT NULL
            AND _precedence(feed, hour, path) < _precedence('import', NULL, p_source)
    );
BEGIN
    DELETE FROM _displaced_imports
    WHERE message_id BETWEEN p_lowest AND p_highest AND message_id IN (SELECT message_id FROM pg_temp._old_rows);

    IF EXISTS (SELECT 1 FROM final_db WHERE message_id BETWEEN p_lowest AND p_highest LIMIT 1) THEN
        WITH stored AS (
            DELETE FROM pg_temp._old_rows AS r
            USING _stored_rows(ARRAY(SELECT message_id FROM pg_temp._old_rows)) AS f
            WHERE f.message_id = r.message_id
            RETURNING r.message_id, ROW(r.*)::final_db AS tweet, ROW(r.*)::final_db *<> ROW(f.*)::final_db AS differs
        )
        INSERT INTO pg_temp._changes
        SELECT 'change', message_id, tweet FROM stored WHERE differs;  -- By bytes, since 0 equals -0.
    END IF;

    -- Against a file that outranks it, an imported row is only set aside.
    WITH changing AS (DELETE FROM pg_temp._changes WHERE message_id = ANY (v_outranked) RETURNING tweet),
    adding AS (DELETE FROM pg_temp._old_rows WHERE message_id = ANY (v_outranked) RETURNING *)
    INSERT INTO _displaced_imports SELECT (tweet).* FROM changing UNION ALL SELECT * FROM adding;
END
$$;

COMMENT ON FUNCTION _contest_old_rows IS
'Leaves in _old_rows only what is new to the archive. The rest is a change, is set aside, or is there already.';
