CREATE OR REPLACE FUNCTION _is_empty_partition(p_month date, p_lock boolean DEFAULT FALSE)
RETURNS boolean
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
DECLARE
    v_name name := _partition_name(p_month);
    v_is_empty boolean;
BEGIN
    PERFORM _lock_table('final_db', 'ACCESS SHARE');  -- So nobody drops the partition meanwhile.
    IF NOT _is_partition(v_name) THEN
        RETURN FALSE;
    END IF;
    IF p_lock THEN
        PERFORM _lock_table(quote_ident(v_name)::regclass, 'ACCESS EXCLUSIVE');
    END IF;
    EXECUTE format('SELECT NOT EXISTS (SELECT 1 FROM %I LIMIT 1)', v_name) INTO v_is_empty;
    RETURN v_is_empty;
END
$$;

COMMENT ON FUNCTION _is_empty_partition IS 'Whether a month has a partition without a row.';
