CREATE OR REPLACE FUNCTION _partitions()
RETURNS TABLE (partition regclass, ids int8range)
LANGUAGE sql STABLE PARALLEL SAFE
SET search_path FROM CURRENT
AS $$
    SELECT
        c.oid::regclass,
        int8range(substring(bounds FROM 'FROM \(''?(-?\d+)')::bigint, substring(bounds FROM 'TO \(''?(-?\d+)')::bigint)
    -- Told the table, pg_get_expr would lock it.
    FROM pg_inherits JOIN pg_class AS c ON c.oid = inhrelid, pg_get_expr(c.relpartbound, 0) AS bounds
    WHERE inhparent = 'final_db'::regclass;
$$;

COMMENT ON FUNCTION _partitions IS 'The partitions of final_db and their ids, read from the catalog without a lock.';
GRANT EXECUTE ON FUNCTION _partitions TO geotweets_reader;
