CREATE OR REPLACE FUNCTION _is_due(p_call _calls, p_hour timestamp)
RETURNS boolean
LANGUAGE plpgsql STABLE
SET search_path FROM CURRENT
AS $$
DECLARE
    v_reprocess boolean := (p_call.arguments -> 'reprocess')::boolean;
    v_last _hours := (SELECT h FROM _hours AS h WHERE hour = p_hour);
BEGIN
    IF v_last.error IS NOT NULL THEN
        -- Only a reprocess can do more for it than a call that has tried it since ours began.
        RETURN v_last.attempted_at < p_call.started_at OR v_last.state = 'held' AND v_reprocess;
    END IF;
    RETURN EXISTS (SELECT FROM pg_temp._changed_files WHERE hour = p_hour)
        OR _is_export_due(p_hour)
        OR v_reprocess AND (v_last.reprocessed AND v_last.merged_at >= p_call.started_at) IS NOT TRUE;
END
$$;

COMMENT ON FUNCTION _is_due IS 'Whether a queued hour still needs this call.';
