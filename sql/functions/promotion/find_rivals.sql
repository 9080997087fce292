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
    v_bucket bigint;
BEGIN
    PERFORM _lock_buckets(v_buckets);

    -- One bucket at a time, so that memory does not grow with the hour.
    FOR v_bucket IN
        SELECT DISTINCT bucket FROM _file_ids JOIN _files USING (file_id)
        WHERE bucket = ANY (v_buckets) AND hour IS DISTINCT FROM p_hour
    LOOP
        WITH holders AS (
            SELECT *, row_number() OVER (ORDER BY _precedence(feed, hour, path)) AS rank
            FROM (
                SELECT CASE WHEN hour = p_hour THEN 'old' ELSE 'rival' END AS side, file_id, feed, hour, path, ids
                FROM _file_ids JOIN _files USING (file_id)
                WHERE bucket = v_bucket
                UNION ALL
                SELECT 'new', NULL, feed, hour, path, ids
                FROM pg_temp._staged_ids JOIN pg_temp._staged_files USING (file_rank)
                WHERE bucket = v_bucket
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
        SELECT b.id, h.file_id, b.is_imported, (b.new < b.rival) IS TRUE, (b.old < b.rival) IS TRUE
        FROM best AS b JOIN holders AS h ON h.rank = b.rival
        WHERE b.rival IS NOT NULL AND coalesce(b.new, b.old) IS NOT NULL;
    END LOOP;
    IF (SELECT count(*) FROM pg_temp._rivals) > 100 THEN
        ANALYZE pg_temp._rivals (message_id);
    END IF;
END
$$;

COMMENT ON FUNCTION _find_rivals IS 'Locks the hour''s ids, and decides who wins each that other hours hold too.';
