CREATE OR REPLACE FUNCTION _is_partition(p_name name)
RETURNS boolean
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
BEGIN
    -- A query, since the catalog cache may not yet know what another loader has just committed.
    RETURN EXISTS (
        SELECT FROM pg_class JOIN pg_inherits ON inhrelid = oid
        WHERE relname = p_name AND inhparent = 'final_db'::regclass
    );
END
$$;

COMMENT ON FUNCTION _is_partition IS 'Whether final_db has a partition of this name.';
