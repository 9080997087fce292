CREATE OR REPLACE FUNCTION _require_export_folder_outside_run(p_call bigint)
RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM _calls WHERE call_id = p_call AND step = '_run_hour') THEN
        PERFORM _require_export_folder();
    END IF;
END
$$;

COMMENT ON FUNCTION _require_export_folder_outside_run IS
'A run checks the export folder once, as it starts. An hour of any other call, or of none, checks it here.';
