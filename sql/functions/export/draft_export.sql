CREATE OR REPLACE FUNCTION _draft_export(p_hour timestamp, p_format text)
RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
DECLARE
    v_draft text := _export_path(p_hour, 'draft');
BEGIN
    IF p_format = 'off' THEN
        PERFORM _skip_export(p_hour);
    ELSIF p_format = 'csv' THEN
        PERFORM _write_merged_csv(v_draft, p_is_program => FALSE);
    ELSE
        PERFORM _write_merged_csv(_piped(_program('compress', v_draft)), p_is_program => TRUE);
    END IF;
EXCEPTION WHEN external_routine_exception OR internal_error OR insufficient_privilege OR disk_full OR undefined_file THEN
    RAISE 'cannot write the export to %: %', (SELECT output_dir FROM settings), CASE p_format
        WHEN 'csv' THEN SQLERRM ELSE 'the folder is full or unwritable, or the feeder was stopped'
    END USING ERRCODE = 'GT004', HINT = '`geotweets doctor` checks the output folder and its disk.';
END
$$;

COMMENT ON FUNCTION _draft_export IS
'Writes the staged hour beside the exports, under a hidden name, unless they are off.';
