-- What the pipeline asks of the workers of a Citus cluster. On one server, there are none.

-- Whether final_db is spread over the workers of a Citus cluster.
CREATE OR REPLACE FUNCTION _is_distributed()
RETURNS boolean
LANGUAGE plpgsql STABLE
SET search_path FROM CURRENT
AS $$
BEGIN
    IF to_regclass('pg_catalog.pg_dist_partition') IS NULL THEN
        RETURN FALSE;
    END IF;
    PERFORM 'PRAGMA:disable:check';  -- The linter's server has no Citus.
    RETURN EXISTS (SELECT FROM pg_dist_partition WHERE logicalrelid = 'final_db'::regclass);
END
$$;
GRANT EXECUTE ON FUNCTION _is_distributed TO geotweets_reader;

-- Where Citus meets an hour: fails, with their names, if workers of the cluster are down.
CREATE OR REPLACE FUNCTION _require_citus_workers(p_hour timestamp DEFAULT NULL)
RETURNS void
LANGUAGE plpgsql
AS $$
DECLARE
    v_silent text := (SELECT string_agg(name, ', ') FROM _citus_workers() WHERE NOT answers);
BEGIN
    IF v_silent IS NOT NULL THEN
        RAISE '%no answer from Citus worker %', coalesce(_hour_label(p_hour) || ' failed: ', ''), v_silent
            USING
                ERRCODE = 'connection_failure',
                HINT = 'Start it, or if it is new, run `geotweets install`. Then call again. Finished work stays.';
    END IF;
END
$$;

-- Each worker, its share of final_db, and whether it lets us in. One server has none.
CREATE OR REPLACE FUNCTION _citus_workers()
RETURNS TABLE (host text, port integer, name text, share numeric, answers boolean)
LANGUAGE plpgsql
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

-- The free bytes in each worker's data directory, and its share of final_db.
CREATE OR REPLACE FUNCTION _citus_disks()
RETURNS TABLE (name text, free bigint, share numeric)
LANGUAGE plpgsql
AS $$
BEGIN
    IF _is_distributed() THEN
        PERFORM _require_citus_workers();
        PERFORM 'PRAGMA:disable:check';
        RETURN QUERY
        -- Citus counts the blocks that are kept for root as free, and ext4 keeps 5%.
        SELECT w.name, CASE WHEN success THEN greatest(available_disk_size - total_disk_size / 20, 0) END, w.share
        FROM _citus_workers() AS w
        JOIN run_command_on_workers(
            'SELECT pg_catalog.to_json(s) FROM pg_catalog.citus_local_disk_space_stats() AS s'
        ) AS asked ON (asked.nodename, asked.nodeport) = (w.host, w.port)
        CROSS JOIN json_to_record(CASE WHEN success THEN result::json END)
            AS (available_disk_size bigint, total_disk_size bigint)
        ORDER BY w.name;
    END IF;
END
$$;

-- The size of partitions of final_db without their indexes, wherever the rows are.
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
            'SELECT coalesce(pg_catalog.sum(pg_catalog.pg_relation_size(pg_catalog.to_regclass(shard))), 0) '
            'FROM pg_catalog.unnest(%L::pg_catalog.text[]) AS shard',
            ARRAY(SELECT shard_name(logicalrelid, shardid) FROM pg_dist_shard WHERE logicalrelid = ANY (p_partitions))
        ))
    );
END
$$;
GRANT EXECUTE ON FUNCTION _bytes_of TO geotweets_reader;

-- Rows to join with the staging. If the join named final_db, Citus would write both sides to files first.
CREATE OR REPLACE FUNCTION _fetch_from_workers(p_lowest bigint, p_highest bigint, p_only bigint[])
RETURNS SETOF final_db
LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_custom_plan
AS $$
BEGIN
    RETURN QUERY
    SELECT * FROM final_db
    WHERE message_id BETWEEN p_lowest AND p_highest AND (p_only IS NULL OR message_id = ANY (p_only));
END
$$;
