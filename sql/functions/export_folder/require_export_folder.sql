CREATE OR REPLACE FUNCTION _require_export_folder()
RETURNS timestamp[]
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
DECLARE
    v_folder record := _survey_export_folder();
BEGIN
    IF v_folder.problem IS NOT NULL THEN
        RAISE '%', v_folder.problem USING ERRCODE = 'GT004', HINT = v_folder.fix;
    ELSIF NOT v_folder.is_marked THEN
        BEGIN
            PERFORM _mark_export_folder(v_folder.we);
        EXCEPTION WHEN SQLSTATE 'GT004' THEN
            NULL;  -- With exports off, the folder need not be writable. With them on, each hour says so.
        END;
    END IF;
    RETURN v_folder.drafts;
END
$$;

COMMENT ON FUNCTION _require_export_folder IS
'Fails if the export folder is another archive''s, and marks one that is free. Gives the hours that have a draft.';
