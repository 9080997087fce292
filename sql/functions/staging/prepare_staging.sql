CREATE OR REPLACE FUNCTION _prepare_staging()
RETURNS void
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
SET client_min_messages = warning
AS $$
DECLARE
    v_maker text := (SELECT format('%s %s', 'settings'::regclass::oid, version) FROM settings);
    v_table regclass;
BEGIN
    PERFORM _refuse_added_columns();
    -- Our tables are made together, and the caller can drop them only together, so one speaks for all.
    IF _owns_temp('_staging') THEN
        IF (SELECT maker FROM pg_temp._staging) = v_maker THEN
            RETURN;
        END IF;
    END IF;
    -- Any that are here belong to another copy of the pipeline, or to another version.
    FOR v_table IN
        SELECT oid FROM pg_class
        WHERE relnamespace = pg_my_temp_schema() AND relowner = current_user::regrole AND relkind = 'r'
    LOOP
        EXECUTE format('DROP TABLE %s CASCADE', v_table);
    END LOOP;

    IF pg_size_bytes(current_setting('temp_buffers')) < pg_size_bytes('192MB') THEN
        BEGIN
            SET temp_buffers = '192MB';  -- A busy hour is read three times; keep it in memory.
        EXCEPTION WHEN invalid_parameter_value THEN
            NULL;  -- It is fixed once a connection has used a temp table. That only costs time.
        END;
    END IF;
    BEGIN
        PERFORM _create_staging_tables();
        PERFORM _create_staging_views();
    EXCEPTION WHEN duplicate_table THEN
        RAISE '% in this connection, and geotweets needs the name', SQLERRM
            USING ERRCODE = 'duplicate_table', HINT = 'Drop that temporary table, or connect again.';
    END;
    INSERT INTO pg_temp._staging VALUES (v_maker);
END
$$;

COMMENT ON FUNCTION _prepare_staging IS
'Gives this connection staging that can be trusted. Every entry point calls it first.';
