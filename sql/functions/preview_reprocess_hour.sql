CREATE OR REPLACE FUNCTION preview_reprocess_hour(p_hour anycompatible)
RETURNS TABLE (hour timestamp, added bigint, changed bigint, removed bigint, error text)
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
AS $$
DECLARE
    v_job _jobs := _audit_alone('preview', _hour_span(_utc(p_hour)));
BEGIN
    RETURN QUERY SELECT * FROM _preview_findings(v_job);
    PERFORM _close_job();
END
$$;

COMMENT ON FUNCTION preview_reprocess_hour IS 'What reprocess_hour would add, change and remove. It changes nothing.';
GRANT EXECUTE ON FUNCTION preview_reprocess_hour TO geotweets_operator;
