CREATE OR REPLACE FUNCTION _take_successor_file(p_file_id integer, p_call bigint)
RETURNS boolean
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
DECLARE
    v_logged _files := (SELECT f FROM _files AS f WHERE file_id = p_file_id);
    v_staged record;
BEGIN
    SELECT * INTO v_staged FROM pg_temp._staged_files WHERE file_rank = -p_file_id;
    IF v_staged.error IS NOT NULL THEN
        RETURN FALSE;
    ELSIF (v_staged.size, v_staged.mtime_ns) = (v_logged.size, v_logged.mtime_ns)
        OR v_staged.checksum = v_logged.checksum THEN
        RETURN TRUE;
    END IF;

    -- A changed file will do if it is sound and this call has yet to reprocess its hour, which
    -- settles these tweets for good. Otherwise two replaced hours could each wait for the other.
    IF NOT EXISTS (SELECT FROM _tasks WHERE call_id = p_call AND hour = v_logged.hour AND result IS NULL) THEN
        RETURN FALSE;
    END IF;
    PERFORM _refuse_bad_files();
    UPDATE _files SET mtime_ns = NULL, checksum = NULL WHERE file_id = p_file_id;  -- See _changed_files.
    RETURN TRUE;
EXCEPTION WHEN SQLSTATE 'GT002' THEN
    RETURN FALSE;
END
$$;

COMMENT ON FUNCTION _take_successor_file IS
'Lets another hour''s file, as just staged, stand in for removed rows. False if it cannot be trusted to.';
