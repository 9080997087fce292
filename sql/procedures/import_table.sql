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
    v_call bigint;
BEGIN
    COMMIT;  -- Inside a transaction block, this fails before the old table is read.
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    v_call := @schema@._start_import(p_source::regclass, p_batch_rows, p_jobs);
    CALL @schema@._share_tasks(v_call);
    rows_read := @schema@._finish_import(v_call);
    CALL @schema@._finish_forgetting(p_jobs);
END
$$;

COMMENT ON PROCEDURE import_table IS 'Copies in the table of an earlier archive. If it is stopped, call it again.';
