CREATE OR REPLACE FUNCTION _export_differs(p_path text)
RETURNS boolean
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
BEGIN
    PERFORM _write_merged_csv(_piped(_program('compare', p_path)), p_is_program => TRUE);
    RETURN FALSE;
EXCEPTION WHEN external_routine_exception THEN
    RETURN TRUE;
END
$$;

COMMENT ON FUNCTION _export_differs IS 'Whether this export is anything but the staged hour.';
