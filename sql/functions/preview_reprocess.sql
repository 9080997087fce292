CREATE OR REPLACE FUNCTION preview_reprocess(p_first_day date, p_last_day date DEFAULT NULL)
RETURNS TABLE (hour timestamp, added bigint, changed bigint, removed bigint, error text)
LANGUAGE sql SECURITY DEFINER
SET search_path FROM CURRENT
AS $$
    SELECT * FROM _audit_alone('preview', _reprocess_span(p_first_day, p_last_day))
        AS (hour timestamp, added bigint, changed bigint, removed bigint, error text);
$$;

COMMENT ON FUNCTION preview_reprocess IS 'What reprocess would add, change and remove. It changes nothing.';
GRANT EXECUTE ON FUNCTION preview_reprocess TO geotweets_operator;
