CREATE OR REPLACE FUNCTION _folder_status()
RETURNS jsonb
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
DECLARE
    v_lookback_start date := (now() AT TIME ZONE 'UTC')::date
        - coalesce((SELECT lookback_days FROM schedule), _default_lookback());
BEGIN
    PERFORM _list_files(_day_span(NULL, NULL));
    RETURN (
        WITH pending AS (
            SELECT hour FROM pg_temp._changed_files
            EXCEPT
            SELECT hour FROM _hours WHERE error IS NOT NULL
        ),
        older_days AS (
            SELECT hour::date AS day, count(*) AS hours FROM pending WHERE hour < v_lookback_start GROUP BY 1
        ),
        ignored AS (
            SELECT path FROM pg_temp._listing WHERE hour IS NULL AND path IS NOT NULL
        )
        SELECT jsonb_build_object(
            'pending_hours', (SELECT count(*) FROM pending),
            'older_pending_hours', (SELECT coalesce(sum(hours), 0) FROM older_days),
            'older_pending', to_jsonb(ARRAY(SELECT d FROM older_days AS d ORDER BY day)),
            'ignored_files', (SELECT count(*) FROM ignored),
            'ignored', ARRAY(SELECT path FROM ignored ORDER BY path LIMIT 100)
        )
    );
EXCEPTION WHEN SQLSTATE 'GT004' THEN
    -- With a disk unmounted, the rest of the status is needed all the more.
    RETURN jsonb_build_object('error', SQLERRM);
END
$$;

COMMENT ON FUNCTION _folder_status IS
'A part of status: ignored files and pending hours. The older of these are beyond the schedule''s lookback.';
