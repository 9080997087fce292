CREATE OR REPLACE FUNCTION _id_portions(p_ids bigint[])
RETURNS TABLE (lowest bigint, highest bigint, ids bigint[], is_dense boolean)
LANGUAGE sql STABLE
SET search_path FROM CURRENT
SET work_mem = '64MB'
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
    FROM (SELECT id, row_number() OVER (ORDER BY id) AS place FROM quarters, unnest(ids) AS id WHERE NOT is_dense) AS thin
    GROUP BY date_trunc('month', id_time(id)), place / 10000;
$$;

COMMENT ON FUNCTION _id_portions IS
'Splits ids into portions for one statement on final_db each, so that the cost follows the ids and not their spread.';
