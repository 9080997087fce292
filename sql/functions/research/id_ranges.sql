CREATE OR REPLACE FUNCTION _id_ranges(p_from timestamp, p_to timestamp, p_slice_pages integer DEFAULT NULL)
RETURNS TABLE (first_id bigint, last_id bigint, off_time_only boolean)
LANGUAGE sql STABLE
SET search_path FROM CURRENT
SET jit = off
AS $$
    WITH starts AS (
        SELECT _first_near_id(p_from) AS id
        UNION
        SELECT id
        FROM
            _partitions() AS p
            JOIN pg_class AS c ON c.oid = p.partition,
            greatest(ceil(c.relpages::numeric / p_slice_pages), 1) AS slices,
            generate_series(0, slices::integer - 1) AS slice,
            LATERAL (SELECT lower(ids) + coalesce((upper(ids) - lower(ids)) / slices::bigint * slice, 0)) AS s (id)
        WHERE id BETWEEN _first_near_id(p_from) AND _last_near_id(p_to)
    )
    SELECT id, coalesce(lead(id) OVER (ORDER BY id) - 1, _last_near_id(p_to)), FALSE FROM starts
    UNION ALL
    SELECT *, TRUE FROM _off_time_ranges(p_from, p_to)
    ORDER BY 1;
$$;

COMMENT ON FUNCTION _id_ranges IS
'Where the tweets of these times lie, in id order: a partition at a time, or a slice of about so many pages.';
GRANT EXECUTE ON FUNCTION _id_ranges TO geotweets_reader;
