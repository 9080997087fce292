CREATE OR REPLACE FUNCTION _compare_rows(p_lowest bigint, p_highest bigint, p_only bigint[] DEFAULT NULL)
RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT
SET plan_cache_mode = force_custom_plan
-- Both sides come in id order from an index, but new rows have no statistics to say that it pays.
SET enable_nestloop = off
SET enable_hashjoin = off
SET enable_sort = off
AS $$
BEGIN
    INSERT INTO pg_temp._changes
    SELECT CASE WHEN f.message_id IS NULL THEN 'add' ELSE 'change' END, m.message_id, ROW(m.*)::final_db
    FROM pg_temp.merged_table AS m
    LEFT JOIN final_db AS f
        ON f.message_id = m.message_id
        AND f.message_id BETWEEN p_lowest AND p_highest
        AND (p_only IS NULL OR f.message_id = ANY (p_only))
    WHERE m.message_id BETWEEN p_lowest AND p_highest
        AND (p_only IS NULL OR m.message_id = ANY (p_only))
        AND (
            ROW(m.*) IS DISTINCT FROM ROW(f.*)
            -- 0 equals -0. Comparing bytes tells them apart, but is too slow for every row.
            OR 0 IN (m.latitude, m.longitude, m.spatialerror) AND ROW(m.*)::final_db *<> ROW(f.*)::final_db
        );
END
$$;

COMMENT ON FUNCTION _compare_rows IS 'Notes as changes the rows of merged_table that final_db lacks or has otherwise.';
