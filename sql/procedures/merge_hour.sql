CREATE OR REPLACE PROCEDURE merge_hour(p_hour timestamp)
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
SET jit = off
SET work_mem = '64MB'
SET enable_sort = off
AS $$
BEGIN
    CALL load_hour(p_hour);
    IF NOT EXISTS (SELECT FROM pg_temp.staged_files WHERE kept IS NULL) THEN
        RETURN;
    END IF;

    -- merged_table is a view, so the rows stay where they are. The rest needs only their ids.
    INSERT INTO pg_temp.staged_ids
    SELECT file_no, _id_bucket(message_id), min(message_id), max(message_id), array_agg(message_id)
    FROM pg_temp.staged_rows
    WHERE message_id > 0
    GROUP BY 1, 2;

    WITH winners AS MATERIALIZED (
        SELECT first_holder.file_no, count(*) AS kept
        FROM (SELECT DISTINCT bucket FROM pg_temp.staged_ids) AS b
        CROSS JOIN LATERAL (
            SELECT min(file_no) AS file_no
            FROM (SELECT file_no, unnest(ids) AS id FROM pg_temp.staged_ids WHERE bucket = b.bucket) AS copies
            GROUP BY id
        ) AS first_holder
        GROUP BY 1
    )
    UPDATE pg_temp.staged_files AS f
    SET kept = coalesce((SELECT w.kept FROM winners AS w WHERE w.file_no = f.file_no), 0);
END
$$;

COMMENT ON PROCEDURE merge_hour IS 'Merges an hour''s files into merged_table. Nothing lasting changes.';
GRANT EXECUTE ON PROCEDURE merge_hour TO geotweets_operator;
