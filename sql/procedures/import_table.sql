-- Granted to nobody: whoever may import can put any row into final_db for good.
CREATE OR REPLACE PROCEDURE import_table(
    p_source text DEFAULT 'public.final_db',
    p_batch_rows integer DEFAULT 50000,
    INOUT rows_read bigint DEFAULT 0,
    p_jobs integer DEFAULT NULL
)
LANGUAGE plpgsql
AS $$
DECLARE
    v_job bigint := @schema@._open_job('import', p_jobs);
BEGIN
    COMMIT;  -- Inside a transaction block, this fails before the old table is read.
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    rows_read := @schema@._start_import(v_job, p_source::pg_catalog.regclass, p_batch_rows);
    CALL @schema@._run_job(v_job);
END
$$;

COMMENT ON PROCEDURE import_table IS 'Copies in the table of an earlier archive. If it is stopped, call it again.';
