CREATE OR REPLACE FUNCTION _lock_table(p_table regclass, p_mode text)
RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
BEGIN
    EXECUTE format('LOCK TABLE ONLY %s IN %s MODE', p_table, p_mode);
END
$$;

COMMENT ON FUNCTION _lock_table IS 'LOCK TABLE ONLY, which a cluster keeps to its coordinator.';
