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

COMMENT ON FUNCTION _is_distributed IS 'Whether final_db is spread over the workers of a Citus cluster.';
GRANT EXECUTE ON FUNCTION _is_distributed TO geotweets_reader;
