CREATE OR REPLACE FUNCTION preview_reprocess(p_first_day date, p_last_day date DEFAULT NULL)
RETURNS TABLE (hour timestamp, added bigint, changed bigint, removed bigint, error text)
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
AS $$
DECLARE
    v_job _jobs := _audit_alone('preview', _reprocess_span(p_first_day, p_last_day));
BEGIN
    RETURN QUERY SELECT * FROM _preview_findings(v_job);
    PERFORM _close_job();
END
$$;

COMMENT ON FUNCTION preview_reprocess IS 'What reprocess would add, change and remove. It changes nothing.';
GRANT EXECUTE ON FUNCTION preview_reprocess TO geotweets_operator;
