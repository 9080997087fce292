CREATE OR REPLACE FUNCTION _finish_import(p_call bigint)
RETURNS bigint
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
DECLARE
    v_source text := (_own_call(p_call)).arguments ->> 'source';
    v_rows bigint := (SELECT coalesce(sum(result::bigint), 0) FROM _tasks WHERE call_id = p_call);
BEGIN
    IF EXISTS (SELECT FROM _import_pieces WHERE call_id = p_call) THEN
        RAISE 'the import of % was stopped', v_source
            USING ERRCODE = 'GT001', HINT = 'Import again. It resumes where it stopped.';
    END IF;
    -- Another import of this table starts from the beginning.
    UPDATE _imports SET resume_after = NULL WHERE source = v_source;
    UPDATE _files SET loaded_at = clock_timestamp() WHERE path = v_source AND feed = 'import';
    DELETE FROM _calls WHERE call_id = p_call;
    RETURN v_rows;
END
$$;

COMMENT ON FUNCTION _finish_import IS 'A step of import_table: closes the call, and counts the rows that it read.';
