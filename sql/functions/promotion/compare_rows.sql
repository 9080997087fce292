CREATE OR REPLACE FUNCTION _compare_rows(p_ids bigint[])
RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT
-- Both sides come in id order from an index, but new rows have no statistics to say that it pays.
SET enable_nestloop = off
SET enable_hashjoin = off
SET enable_sort = off
AS $$
DECLARE
    v_stored text := CASE
        -- No index sorts a cluster's rows. Unsorted, each would be compared with every other.
        WHEN _is_distributed() THEN '(SELECT * FROM _fetch_from_workers($1, $2, $3) ORDER BY message_id)'
        ELSE 'final_db'
    END;
    v_portion record;
BEGIN
    FOR v_portion IN SELECT * FROM _id_portions(p_ids) LOOP
        EXECUTE format($query$
            INSERT INTO pg_temp._changes
            SELECT CASE WHEN f.message_id IS NULL THEN 'add' ELSE 'change' END, m.message_id, ROW(m.*)::final_db
            FROM pg_temp.merged_table AS m
            LEFT JOIN %s AS f ON f.message_id = m.message_id
                AND f.message_id BETWEEN $1 AND $2 AND ($3 IS NULL OR f.message_id = ANY ($3))
            WHERE m.message_id BETWEEN $1 AND $2 AND ($3 IS NULL OR m.message_id = ANY ($3))
                AND (
                    ROW(m.*) IS DISTINCT FROM ROW(f.*)
                    -- 0 equals -0. Comparing bytes tells them apart, but is too slow for every row.
                    OR 0 IN (m.latitude, m.longitude, m.spatialerror) AND ROW(m.*)::final_db *<> ROW(f.*)::final_db
                )
        $query$, v_stored)
        USING v_portion.lowest, v_portion.highest, CASE WHEN NOT v_portion.is_dense THEN v_portion.ids END;
    END LOOP;
    DELETE FROM pg_temp._changes WHERE message_id IN (SELECT message_id FROM pg_temp._rivals WHERE NOT we_win);
END
$$;

COMMENT ON FUNCTION _compare_rows IS
'Notes as changes the winning rows of merged_table, at and between these ids, that final_db lacks or has otherwise.';
