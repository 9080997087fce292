CREATE OR REPLACE FUNCTION _log_further_erasure(p_removed bigint)
RETURNS void
LANGUAGE sql
SET search_path FROM CURRENT
AS $$
    INSERT INTO _history (action, removed, detail)
    SELECT 'forget', p_removed, format('a load came upon forgotten tweets; rows removed: %s', p_removed)
    WHERE p_removed > 0;
$$;

COMMENT ON FUNCTION _log_further_erasure IS 'Records rows that were erased outside a request, if there were any.';
