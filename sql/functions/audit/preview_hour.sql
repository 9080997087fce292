CREATE OR REPLACE FUNCTION _preview_hour(
    p_hour timestamp, p_call bigint, OUT added bigint, OUT changed bigint, OUT removed bigint, OUT error text
)
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
BEGIN
    PERFORM _lock_hour(p_hour);
    CALL merge_hour(p_hour, p_call);
    PERFORM _refuse_losses(p_hour, p_reprocess => TRUE);
    PERFORM _find_rivals(p_hour);
    PERFORM _stage_successors(p_hour, p_call);
    PERFORM _plan_changes(p_hour);
    SELECT * INTO added, changed, removed FROM _count_changes();
EXCEPTION WHEN SQLSTATE 'GT002' OR SQLSTATE 'GT003' THEN
    error := SQLERRM;
END
$$;

COMMENT ON FUNCTION _preview_hour IS 'Plans the reprocess of one hour, against final_db as it is now.';
