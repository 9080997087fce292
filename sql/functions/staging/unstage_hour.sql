CREATE OR REPLACE FUNCTION _unstage_hour()
RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
BEGIN
    -- TRUNCATE writes to the catalog, which would bloat it if every small hour did so.
    DELETE FROM pg_temp._staged_files;
    IF EXISTS (SELECT FROM pg_temp._fed_files) THEN
        DELETE FROM pg_temp._rivals;
        DELETE FROM pg_temp._changes;
    ELSE
        PERFORM _clear_staging();
    END IF;
END
$$;

COMMENT ON FUNCTION _unstage_hour IS 'Forgets the staged hour, which lets the next one move up.';
