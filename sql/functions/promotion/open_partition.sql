CREATE OR REPLACE FUNCTION _open_partition(p_month timestamp)
RETURNS boolean
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
DECLARE
    v_name name := _partition_name(p_month);
BEGIN
    IF NOT _is_partition(v_name) THEN
        RETURN FALSE;
    END IF;

    -- The maker holds its partition until it has told the other caches, so this waits for that.
    -- Another order, or a weaker mode than writing needs, could deadlock with a DBA's DDL.
    EXECUTE format('LOCK TABLE ONLY final_db, %I IN ROW EXCLUSIVE MODE', v_name);
    RETURN TRUE;
EXCEPTION WHEN undefined_table THEN
    RETURN FALSE;  -- It was dropped while we waited.
END
$$;

COMMENT ON FUNCTION _open_partition IS
'Makes sure that this connection sees the partition of a month. False if there is none.';
