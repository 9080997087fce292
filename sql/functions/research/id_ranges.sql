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
            -- A coordinator has no statistics of the workers' rows, so it asks for those that matter.
            CAST(CASE
                WHEN p_slice_pages IS NULL OR NOT _is_distributed() THEN c.relpages
                WHEN upper(ids) > _first_near_id(p_from) AND lower(ids) <= _last_near_id(p_to)
                    THEN _bytes_of(p.partition) / current_setting('block_size')::integer
            END AS numeric) AS pages,
            greatest(ceil(pages / p_slice_pages), 1) AS slices,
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
