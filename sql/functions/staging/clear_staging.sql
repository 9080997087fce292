CREATE OR REPLACE FUNCTION _clear_staging()
RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
BEGIN
    -- Sorting once after the load is cheaper than keeping the index up during it.
    IF to_regclass('pg_temp.staged_order') IS NOT NULL THEN
        DROP INDEX pg_temp.staged_order;
        TRUNCATE pg_temp.staged_rows, pg_temp.staged_files, pg_temp.staged_ids, pg_temp.rivals, pg_temp.changes;
    END IF;
END
$$;

COMMENT ON FUNCTION _clear_staging IS 'Forgets the staged hour, if there is one.';
