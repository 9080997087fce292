CREATE OR REPLACE FUNCTION _citus_disks()
RETURNS TABLE (name text, free bigint, share numeric)
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
BEGIN
    IF _is_distributed() THEN
        PERFORM _require_citus_workers();
        PERFORM 'PRAGMA:disable:check';
        RETURN QUERY
        SELECT w.name, CASE WHEN asked.success THEN asked.result::bigint END, w.share
        FROM _citus_workers() AS w
        -- Citus counts the blocks that are kept for root as free, and ext4 keeps 5%.
        JOIN run_command_on_workers(
            'SELECT greatest(available_disk_size - total_disk_size / 20, 0) FROM citus_local_disk_space_stats()'
        ) AS asked ON (asked.nodename, asked.nodeport) = (w.host, w.port)
        ORDER BY w.name;
    END IF;
END
$$;

COMMENT ON FUNCTION _citus_disks IS 'The free bytes in each worker''s data directory, and its share of final_db.';
