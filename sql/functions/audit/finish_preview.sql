CREATE OR REPLACE FUNCTION _finish_preview(p_call bigint)
RETURNS TABLE (hour timestamp, added bigint, changed bigint, removed bigint, error text)
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
BEGIN
    RETURN QUERY
    SELECT
        f.hour,
        CASE WHEN max(f.error) IS NULL THEN sum(f.added)::bigint END,
        CASE WHEN max(f.error) IS NULL THEN sum(f.changed)::bigint END,
        CASE WHEN max(f.error) IS NULL THEN sum(f.removed)::bigint END,
        max(f.error)
    FROM
        _findings,
        jsonb_to_record(finding) AS f (hour timestamp, added bigint, changed bigint, removed bigint, error text)
    WHERE call_id = p_call
    GROUP BY f.hour
    ORDER BY f.hour;
    PERFORM _finish_run(p_call);
END
$$;

COMMENT ON FUNCTION _finish_preview IS 'Closes the call of a preview, and gives a row for each hour.';
