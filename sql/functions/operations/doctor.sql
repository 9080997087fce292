CREATE OR REPLACE FUNCTION doctor()
RETURNS TABLE (subject text, ok boolean, detail text, fix text)
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
SET jit = off
AS $$
DECLARE
    v_fix text;
BEGIN
    RETURN QUERY SELECT * FROM _check_roles();
    RETURN QUERY SELECT * FROM _check_setup();
    RETURN QUERY SELECT * FROM _check_disks();
    RETURN QUERY SELECT * FROM _check_workers();
EXCEPTION
    WHEN invalid_table_definition THEN
        GET STACKED DIAGNOSTICS v_fix = PG_EXCEPTION_HINT;
        RETURN QUERY SELECT 'final_db', FALSE, SQLERRM, v_fix;
    WHEN insufficient_privilege OR SQLSTATE 'GT004' THEN
        -- Each check needs what the one before it tries, so a row that was returned names the cause.
        RETURN QUERY SELECT 'further checks', FALSE, SQLERRM, 'Mend the above, and ask again.';
END
$$;

COMMENT ON FUNCTION doctor IS 'Checks the roles, the feeder, the folders and the disks, and names each fix.';
GRANT EXECUTE ON FUNCTION doctor TO geotweets_operator;
