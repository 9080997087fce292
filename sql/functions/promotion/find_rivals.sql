CREATE OR REPLACE FUNCTION _find_rivals(p_hour timestamp)
RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
DECLARE
    v_buckets bigint[] := ARRAY(
        SELECT bucket FROM pg_temp._staged_ids
        UNION
        SELECT bucket FROM _files JOIN _file_ids USING (file_id) WHERE hour = p_hour
    );
    v_portion bigint[];
BEGIN
    PERFORM _lock_buckets(v_buckets);

    -- The buckets that other hours have too, 64 kB of their ids at a time, to bound the memory.
    FOR v_portion IN
        SELECT array_agg(bucket)
        FROM (
            SELECT bucket, sum(sum(pg_column_size(ids))) OVER (ORDER BY bucket) AS bytes
            FROM _file_ids JOIN _files USING (file_id)
            WHERE bucket = ANY (v_buckets) AND hour IS DISTINCT FROM p_hour
            GROUP BY bucket
        ) AS shared
        GROUP BY div(bytes, 65536)
    LOOP
        WITH holders AS (
            SELECT *, dense_rank() OVER (ORDER BY _precedence(feed, hour, path), side) AS rank
            FROM (
                SELECT CASE WHEN hour = p_hour THEN 'old' ELSE 'rival' END AS side, file_id, feed, hour, path, ids
                FROM _file_ids JOIN _files USING (file_id)
                WHERE bucket = ANY (v_portion)
                UNION ALL
                SELECT 'new', NULL, feed, hour, path, ids
                FROM pg_temp._staged_ids JOIN pg_temp._staged_files USING (file_rank)
                WHERE bucket = ANY (v_portion)
            ) AS holder
        ),
        best AS (
            SELECT id, min(rival) AS rival, min(new) AS new, min(old) AS old, bool_or(is_import) AS is_imported
            FROM (
                SELECT
                    unnest(ids) AS id,
                    CASE side WHEN 'rival' THEN rank END AS rival,
                    CASE side WHEN 'new' THEN rank END AS new,
                    CASE side WHEN 'old' THEN rank END AS old,
                    feed = 'import' AS is_import
                FROM holders
            ) AS copies
            GROUP BY id
        )
        INSERT INTO pg_temp._rivals
        SELECT
            id,
            (ARRAY(SELECT coalesce(min(file_id), 0) FROM holders GROUP BY rank ORDER BY rank))[rival],
            is_imported,
            (new < rival) IS TRUE,
            (old < rival) IS TRUE
        FROM best
        WHERE rival IS NOT NULL AND coalesce(new, old) IS NOT NULL;
    END LOOP;
    PERFORM _withhold_retired(v_buckets);
    IF (SELECT count(*) FROM pg_temp._rivals) > 100 THEN
        ANALYZE pg_temp._rivals (message_id);
    END IF;
END
$$;

COMMENT ON FUNCTION _find_rivals IS 'Locks the hour''s ids, and decides who wins each that other hours hold too.';
