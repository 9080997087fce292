-- Granted to nobody: an operator of a copy could otherwise replace the original's exports.
CREATE OR REPLACE PROCEDURE take_over_exports()
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
AS $$
DECLARE
    v_folder record;
BEGIN
    PERFORM _lock_out_install();
    v_folder := _survey_export_folder();
    INSERT INTO _history (action, detail)
    SELECT 'take over', 'took over the exports, though ' || v_folder.problem
    WHERE v_folder.problem IS NOT NULL;
    IF NOT v_folder.is_marked THEN
        PERFORM _mark_export_folder(v_folder.we);
    END IF;
END
$$;

COMMENT ON PROCEDURE take_over_exports IS
'Makes the export folder this archive''s. Its former owner then refuses to load.';
