CREATE OR REPLACE FUNCTION _may_succeed(p_hour timestamp, p_file_id integer)
RETURNS boolean
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
DECLARE
    v_logged _files := (SELECT f FROM _files AS f WHERE file_id = p_file_id);
    v_staged record;
BEGIN
    SELECT * INTO v_staged FROM pg_temp.staged_files WHERE file_no = -p_file_id;
    IF v_staged.error IS NOT NULL THEN
        RETURN FALSE;
    ELSIF (v_staged.size, v_staged.mtime_ns) = (v_logged.size, v_logged.mtime_ns) THEN
        RETURN TRUE;
    END IF;

    -- A changed file will do if it is sound and this call goes on to reprocess its hour, which
    -- settles these tweets for good. Otherwise two replaced hours could each wait for the other.
    IF NOT EXISTS (SELECT FROM pg_temp.queue WHERE hour = p_hour AND running)
        OR NOT EXISTS (SELECT FROM pg_temp.queue WHERE hour = v_logged.hour) THEN
        RETURN FALSE;
    END IF;
    PERFORM _refuse_bad_files();
    UPDATE _files SET mtime_ns = NULL WHERE file_id = p_file_id;  -- See changed_files.
    RETURN TRUE;
EXCEPTION WHEN SQLSTATE 'GT002' THEN
    RETURN FALSE;
END
$$;

COMMENT ON FUNCTION _may_succeed IS 'Whether another hour''s file, as just staged, may stand in for removed rows.';
