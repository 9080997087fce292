CREATE OR REPLACE FUNCTION _touched_hours()
RETURNS SETOF timestamp
LANGUAGE sql STABLE
SET search_path FROM CURRENT
AS $$
    SELECT hour FROM pg_temp._changed_files GROUP BY hour HAVING bool_and(is_touched);
$$;

COMMENT ON FUNCTION _touched_hours IS 'The listed hours in which nothing but an mtime is known to have changed.';
