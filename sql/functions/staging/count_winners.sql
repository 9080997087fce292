CREATE OR REPLACE FUNCTION _count_winners()
RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT
SET work_mem = '64MB'
SET enable_sort = off
AS $$
BEGIN
    -- The ids alone tell, and a bucket of them at a time stays in the processor's cache.
    WITH winners AS MATERIALIZED (
        SELECT first_holder.file_rank, count(*) AS kept
        FROM (SELECT DISTINCT bucket FROM pg_temp._staged_ids) AS b
        CROSS JOIN LATERAL (
            SELECT min(file_rank) AS file_rank
            FROM (SELECT file_rank, unnest(ids) AS id FROM pg_temp._staged_ids WHERE bucket = b.bucket) AS copies
            GROUP BY id
        ) AS first_holder
        GROUP BY 1
    )
    UPDATE pg_temp._staged_files AS f
    SET kept = coalesce((SELECT w.kept FROM winners AS w WHERE w.file_rank = f.file_rank), 0)
    WHERE f.kept IS NULL;
END
$$;

COMMENT ON FUNCTION _count_winners IS 'Notes how many rows of merged_table come from each staged file.';
