CREATE OR REPLACE FUNCTION _compare_rows(p_ids bigint[])
RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT
SET plan_cache_mode = force_custom_plan
-- Both sides come in id order from an index, but new rows have no statistics to say that it pays.
SET enable_nestloop = off
SET enable_hashjoin = off
SET enable_sort = off
AS $$
DECLARE
    v_lowest bigint;
    v_highest bigint;
    v_only bigint[];
BEGIN
    FOR v_lowest, v_highest, v_only IN
        SELECT lowest, highest, CASE WHEN NOT is_dense THEN ids END FROM _id_portions(p_ids)
    LOOP
        INSERT INTO pg_temp._changes
        SELECT CASE WHEN f.message_id IS NULL THEN 'add' ELSE 'change' END, m.message_id, ROW(m.*)::final_db
        FROM pg_temp.merged_table AS m
        LEFT JOIN (
            -- OFFSET makes a cluster fetch these rows, instead of sending ours to every worker.
            SELECT * FROM final_db
            WHERE message_id BETWEEN v_lowest AND v_highest AND (v_only IS NULL OR message_id = ANY (v_only))
            ORDER BY message_id OFFSET 0
        ) AS f ON f.message_id = m.message_id
        WHERE m.message_id BETWEEN v_lowest AND v_highest AND (v_only IS NULL OR m.message_id = ANY (v_only))
            AND (
                ROW(m.*) IS DISTINCT FROM ROW(f.*)
                -- 0 equals -0. Comparing bytes tells them apart, but is too slow for every row.
                OR 0 IN (m.latitude, m.longitude, m.spatialerror) AND ROW(m.*)::final_db *<> ROW(f.*)::final_db
            );
    END LOOP;
    DELETE FROM pg_temp._changes WHERE message_id IN (SELECT message_id FROM pg_temp._rivals WHERE NOT we_win);
END
$$;

COMMENT ON FUNCTION _compare_rows IS
'Notes as changes the winning rows of merged_table, at and between these ids, that final_db lacks or has otherwise.';
