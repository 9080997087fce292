CREATE OR REPLACE FUNCTION doctor()
RETURNS TABLE (subject text, ok boolean, detail text, fix text)
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
SET jit = off
AS $$
DECLARE
    v_folder record;
    v_fix text;
BEGIN
    RETURN QUERY SELECT * FROM _check_roles();
    RETURN QUERY SELECT * FROM _check_citus_workers();
    RETURN QUERY SELECT * FROM _check_locks();
    RETURN QUERY SELECT 'final_db', FALSE, m.problem, m.fix FROM missing_months() AS m WHERE m.state <> 'retired';
    FOR subject, ok, detail, fix IN SELECT * FROM _check_setup() LOOP
        IF subject IN ('data folder', 'output folder') AND ok THEN
            IF subject = 'data folder' THEN
                SELECT f.problem, f.fix INTO v_folder FROM _feed_folder_problem() AS f;
            ELSE
                SELECT f.problem, f.fix INTO v_folder FROM _survey_export_folder() AS f;
            END IF;
            ok := v_folder.problem IS NULL;
            detail := coalesce(v_folder.problem, detail);
            fix := v_folder.fix;
        END IF;
        RETURN NEXT;
    END LOOP;
    RETURN QUERY SELECT * FROM _check_retired_files();
    RETURN QUERY SELECT * FROM _check_disks();
    RETURN QUERY SELECT * FROM _check_runners();
    PERFORM _roll_back();  -- That leaves no staging on the connection, which may be a shared one.
EXCEPTION
    WHEN SQLSTATE 'GT099' THEN
        RETURN;
    WHEN invalid_table_definition THEN
        GET STACKED DIAGNOSTICS v_fix = PG_EXCEPTION_HINT;
        RETURN QUERY SELECT 'final_db', FALSE, SQLERRM, v_fix;
    WHEN read_only_sql_transaction THEN
        RETURN QUERY SELECT 'further checks', FALSE, 'this connection is read-only',
            'Ask the primary server, in a transaction that may write.';
    WHEN insufficient_privilege OR connection_failure OR SQLSTATE 'GT004' THEN
        -- Each check needs what the one before it tries, so a row that was returned names the cause.
        RETURN QUERY SELECT 'further checks', FALSE, SQLERRM, 'Mend the above, and ask again.';
END
$$;

COMMENT ON FUNCTION doctor IS
'Checks the roles, the months, the feeder, the folders, the disks and the runners, and names each fix.';
GRANT EXECUTE ON FUNCTION doctor TO geotweets_operator;
