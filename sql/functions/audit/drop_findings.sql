CREATE OR REPLACE FUNCTION _drop_findings(p_is_preview boolean)
RETURNS name
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
AS $$
DECLARE
    v_table name := CASE WHEN p_is_preview THEN 'preview_findings' ELSE 'verify_findings' END;
BEGIN
    IF _owns_temp(v_table) THEN
        EXECUTE format('DROP TABLE pg_temp.%I', v_table);
    END IF;
    RETURN v_table;
END
$$;

COMMENT ON FUNCTION _drop_findings IS
'Drops the table that an earlier run_verify or run_preview left, and gives its name.';
GRANT EXECUTE ON FUNCTION _drop_findings TO geotweets_operator;
