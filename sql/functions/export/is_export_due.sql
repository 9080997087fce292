CREATE OR REPLACE FUNCTION _is_export_due(p_hour timestamp)
RETURNS boolean
LANGUAGE plpgsql STABLE
SET search_path FROM CURRENT
AS $$
BEGIN
    RETURN EXISTS (SELECT FROM _owed_exports, settings WHERE hour = p_hour AND export_format <> 'off')
        AND EXISTS (SELECT FROM pg_temp._listing WHERE hour = p_hour)
        AND NOT EXISTS (
            SELECT path FROM _files WHERE hour = p_hour EXCEPT SELECT path FROM pg_temp._listing WHERE hour = p_hour
        );
END
$$;

COMMENT ON FUNCTION _is_export_due IS
'Whether an hour is owed an export, exports are on, and all its files are listed.';
