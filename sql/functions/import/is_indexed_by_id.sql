CREATE OR REPLACE FUNCTION _is_indexed_by_id(p_source regclass)
RETURNS boolean
LANGUAGE plpgsql
SET search_path FROM CURRENT
SET enable_sort = off
SET jit = off
AS $$
DECLARE
    v_plan jsonb;
BEGIN
    -- The planner knows this of views, partitions and foreign tables too.
    EXECUTE format(
        'EXPLAIN (FORMAT json) SELECT FROM (SELECT %s FROM %s) AS old ORDER BY message_id',
        _import_columns(p_source), p_source
    ) INTO v_plan;
    RETURN NOT v_plan @? '$.**."Node Type" ? (@ == "Sort")';
END
$$;

COMMENT ON FUNCTION _is_indexed_by_id IS
'Whether a range of ids can be read from an old table without reading all of it.';
