CREATE OR REPLACE FUNCTION _bytes_of(p_partition regclass)
RETURNS bigint
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
BEGIN
    IF NOT _is_distributed() THEN
        RETURN pg_relation_size(p_partition);
    END IF;
    PERFORM 'PRAGMA:disable:check';
    RETURN citus_relation_size(p_partition);
END
$$;

COMMENT ON FUNCTION _bytes_of IS 'The size of a partition of final_db without its indexes, wherever its rows are.';
GRANT EXECUTE ON FUNCTION _bytes_of TO geotweets_reader;
