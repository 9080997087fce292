-- Granted to nobody: whoever may import can put any row into final_db for good.
CREATE OR REPLACE PROCEDURE import_table(
    p_source text DEFAULT 'public.final_db', p_batch_rows integer DEFAULT 50000, INOUT rows_read bigint DEFAULT 0
)
LANGUAGE plpgsql
AS $$
DECLARE
    v_source record := @schema@._start_import(p_source::regclass);
    v_after bigint := coalesce(v_source.resume_after, 0);
    v_rows @schema@.final_db[];
BEGIN
    IF v_after > 0 THEN
        RAISE NOTICE 'resuming after tweet %', v_after;
    END IF;
    COMMIT;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    LOOP
        EXECUTE v_source.query INTO v_rows, v_after USING v_after, greatest(p_batch_rows, 1);
        PERFORM @schema@._import_rows(v_source.name, v_rows);
        EXIT WHEN v_rows IS NULL;
        COMMIT AND CHAIN;
        rows_read := rows_read + pg_catalog.cardinality(v_rows);
        RAISE NOTICE 'imported up to tweet %; rows so far: %', v_after, rows_read;
    END LOOP;
END
$$;

COMMENT ON PROCEDURE import_table IS 'Copies in the table of an earlier archive. If it is stopped, call it again.';
