CREATE OR REPLACE FUNCTION _clear_staging()
RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
BEGIN
    -- Sorting once after the load is cheaper than keeping the index up during it.
    IF to_regclass('pg_temp._fed_order') IS NOT NULL THEN
        DROP INDEX pg_temp._fed_order;
        TRUNCATE pg_temp._fed_rows, pg_temp._fed_files, pg_temp._fed_ids, pg_temp._rivals, pg_temp._changes;
    END IF;
END
$$;

COMMENT ON FUNCTION _clear_staging IS 'Forgets all that was fed.';
