CREATE OR REPLACE FUNCTION _keep_findings(p_call bigint)
RETURNS void
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
AS $$
DECLARE
    v_is_preview boolean := ((_own_call(p_call)).arguments -> 'is_preview')::boolean;
    v_table name := _drop_findings(v_is_preview);
    v_rows bigint;
BEGIN
    EXECUTE format(
        'CREATE TEMP TABLE %I AS SELECT * FROM %I($1)',
        v_table, CASE WHEN v_is_preview THEN '_finish_preview' ELSE '_finish_verify' END
    ) USING p_call;
    GET DIAGNOSTICS v_rows = ROW_COUNT;
    EXECUTE format('GRANT SELECT ON pg_temp.%I TO geotweets_operator', v_table);
    RAISE NOTICE 'rows in %: %', v_table, v_rows;
END
$$;

COMMENT ON FUNCTION _keep_findings IS
'Closes the call of run_verify or run_preview. A procedure can return no rows, so they go to a temporary table.';
GRANT EXECUTE ON FUNCTION _keep_findings TO geotweets_operator;
