CREATE OR REPLACE FUNCTION preview_reprocess_hour(p_hour anycompatible)
RETURNS TABLE (hour timestamp, added bigint, changed bigint, removed bigint, error text)
LANGUAGE sql SECURITY DEFINER
SET search_path FROM CURRENT
AS $$
    SELECT * FROM _audit_alone('preview', _hour_span(_utc(p_hour)))
        AS (hour timestamp, added bigint, changed bigint, removed bigint, error text);
$$;

COMMENT ON FUNCTION preview_reprocess_hour IS 'What reprocess_hour would add, change and remove. It changes nothing.';
GRANT EXECUTE ON FUNCTION preview_reprocess_hour TO geotweets_operator;
