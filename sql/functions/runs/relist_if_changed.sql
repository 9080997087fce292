CREATE OR REPLACE FUNCTION _relist_if_changed(p_hour timestamp)
RETURNS boolean
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
DECLARE
    v_listed jsonb := (SELECT jsonb_agg(l) FROM pg_temp._listing AS l WHERE hour = p_hour);
BEGIN
    IF _publish_if_unchanged(p_hour, 'check', v_listed) IS NULL THEN
        RETURN FALSE;
    END IF;
    PERFORM _clear_staging();
    PERFORM _list_files(_hour_span(p_hour));
    RETURN TRUE;
EXCEPTION WHEN SQLSTATE 'GT004' THEN
    RETURN FALSE;
END
$$;

COMMENT ON FUNCTION _relist_if_changed IS 'Lists an hour anew if one of its files is no longer as it was listed.';
