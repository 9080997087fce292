CREATE OR REPLACE FUNCTION _id_ranges(p_from timestamp, p_to timestamp)
RETURNS TABLE (first_id bigint, last_id bigint, off_time_only boolean)
LANGUAGE sql STABLE
SET search_path FROM CURRENT
AS $$
    WITH starts AS (
        SELECT _first_near_id(p_from) AS id
        UNION
        SELECT lower(ids) FROM _partitions() WHERE lower(ids) BETWEEN _first_near_id(p_from) AND _last_near_id(p_to)
    )
    SELECT id, coalesce(lead(id) OVER (ORDER BY id) - 1, _last_near_id(p_to)), FALSE FROM starts
    UNION ALL
    SELECT *, TRUE FROM _off_time_ranges(p_from, p_to)
    ORDER BY 1;
$$;

COMMENT ON FUNCTION _id_ranges IS 'Where the tweets of these times lie: in id order, a partition at a time.';
GRANT EXECUTE ON FUNCTION _id_ranges TO geotweets_reader;
