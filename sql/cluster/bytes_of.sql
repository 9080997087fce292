CREATE OR REPLACE FUNCTION _bytes_of(VARIADIC p_partitions regclass[])
RETURNS numeric
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
BEGIN
    IF NOT _is_distributed() THEN
        RETURN (SELECT coalesce(sum(pg_relation_size(partition)), 0) FROM unnest(p_partitions) AS partition);
    END IF;
    -- citus_relation_size would also connect to the coordinator, where the owner cannot log in.
    PERFORM 'PRAGMA:disable:check';
    RETURN (
        SELECT coalesce(sum(result::bigint) FILTER (WHERE success), 0)
        FROM run_command_on_workers(format(
            'SELECT coalesce(sum(pg_relation_size(to_regclass(shard))), 0) FROM unnest(%L::text[]) AS shard',
            ARRAY(SELECT shard_name(logicalrelid, shardid) FROM pg_dist_shard WHERE logicalrelid = ANY (p_partitions))
        ))
    );
END
$$;

COMMENT ON FUNCTION _bytes_of IS 'The size of partitions of final_db without their indexes, wherever the rows are.';
GRANT EXECUTE ON FUNCTION _bytes_of TO geotweets_reader;
