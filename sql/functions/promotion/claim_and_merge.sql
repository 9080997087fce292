CREATE OR REPLACE FUNCTION _claim_and_merge(p_hour timestamp, p_reprocess boolean)
RETURNS boolean
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
BEGIN
    PERFORM _lock_hour(p_hour);
    CALL merge_hour(p_hour);
    PERFORM _refuse_losses(p_hour, p_reprocess);
    RETURN EXISTS (SELECT FROM pg_temp.staged_files WHERE NOT missing);
END
$$;

COMMENT ON FUNCTION _claim_and_merge IS 'Gets an hour ready for lasting changes. False if it has no files.';
