CREATE OR REPLACE FUNCTION _citus_workers()
RETURNS TABLE (host text, port integer, name text, share numeric, answers boolean)
LANGUAGE plpgsql
SET search_path FROM CURRENT
SET client_min_messages = error  -- Citus warns of each worker that does not answer.
AS $$
BEGIN
    IF _is_distributed() THEN
        PERFORM 'PRAGMA:disable:check';
        RETURN QUERY
        SELECT
            nodename, nodeport, nodename || ':' || nodeport, count(shardid) / sum(count(shardid)) OVER (),
            citus_check_connection_to_node(nodename, nodeport)
        FROM pg_dist_node
        LEFT JOIN (
            SELECT groupid, shardid FROM pg_dist_shard JOIN pg_dist_placement USING (shardid)
            WHERE logicalrelid = 'final_db'::regclass
        ) AS shards USING (groupid)
        WHERE groupid <> 0 AND isactive AND noderole = 'primary'
        GROUP BY nodename, nodeport
        ORDER BY nodename, nodeport;
    END IF;
END
$$;

COMMENT ON FUNCTION _citus_workers IS
'Each worker, its share of final_db, and whether it lets us in. One server has none.';
