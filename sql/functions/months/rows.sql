-- Reads rows of final_db by their ids.

-- The rows that final_db has for these ids.
CREATE OR REPLACE FUNCTION _stored_rows(p_ids bigint[])
RETURNS SETOF final_db
LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_custom_plan
AS $$
DECLARE
    v_portion record;
BEGIN
    FOR v_portion IN SELECT * FROM _id_portions(p_ids) LOOP
        RETURN QUERY
        SELECT *
        FROM (
            SELECT * FROM final_db
            WHERE message_id BETWEEN v_portion.lowest AND v_portion.highest
                AND (v_portion.is_dense OR message_id = ANY (v_portion.ids))
            OFFSET 0
        ) AS near
        WHERE message_id = ANY (v_portion.ids);
    END LOOP;
END
$$;

-- Splits ids into portions for one statement on final_db each, so that the cost follows the ids and not their spread.
CREATE OR REPLACE FUNCTION _id_portions(p_ids bigint[])
RETURNS TABLE (lowest bigint, highest bigint, ids bigint[], is_dense boolean)
LANGUAGE sql STABLE
SET search_path FROM CURRENT
SET jit = off
AS $$
    WITH quarters AS (
        -- Reading a whole range beats looking up each id, if the ids are a good part of what
        -- the archive has there. The provenance tells that by its size, 8 bytes an id.
        SELECT *, cardinality(ids) >= 100 AND cardinality(ids) * 8 * 4 >= (
            SELECT coalesce(sum(pg_column_size(i.ids)), 0) FROM _file_ids AS i
            WHERE i.bucket BETWEEN _id_bucket(lowest) AND _id_bucket(highest)
        ) AS is_dense
        FROM (
            SELECT min(id) AS lowest, max(id) AS highest, array_agg(id) AS ids
            FROM (SELECT unnest(p_ids)) AS given (id)
            GROUP BY _id_bucket(id) >> 4
        ) AS quarter_hour
    )
    SELECT * FROM quarters WHERE is_dense
    UNION ALL
    SELECT min(id), max(id), array_agg(id), FALSE
    FROM (
        SELECT id, row_number() OVER (ORDER BY id) AS place FROM quarters, unnest(ids) AS id WHERE NOT is_dense
    ) AS thin
    GROUP BY date_trunc('month', id_time(id)), place / 10000;
$$;
