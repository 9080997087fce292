CREATE OR REPLACE FUNCTION _lock_out_install()
RETURNS void
LANGUAGE sql
SET search_path FROM CURRENT
AS $$
    LOCK TABLE settings IN ROW SHARE MODE;
$$;

COMMENT ON FUNCTION _lock_out_install IS 'Makes install wait until the commit. It is the first lock to take.';
