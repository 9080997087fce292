CREATE OR REPLACE FUNCTION _others_are_loading()
RETURNS boolean
LANGUAGE sql
SET search_path FROM CURRENT
AS $$
    SELECT EXISTS (
        SELECT FROM pg_locks
        WHERE relation = 'settings'::regclass AND mode = 'RowShareLock' AND pid <> pg_backend_pid()
            AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
    );
$$;

COMMENT ON FUNCTION _others_are_loading IS 'Whether another connection is at work in this schema.';
