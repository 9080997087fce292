CREATE OR REPLACE FUNCTION _doubtful_exports()
RETURNS SETOF timestamp
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
DECLARE
    v_folder text := (SELECT output_dir FROM settings);
    v_found jsonb := _ask_program('export_files', v_folder);
BEGIN
    IF (v_found -> 'is_empty')::boolean AND EXISTS (SELECT FROM _export_claim WHERE output_dir = v_folder) THEN
        RAISE 'forgetting is unfinished: % is missing or wholly empty, so its exports cannot be filtered', v_folder
            USING ERRCODE = 'GT004', HINT = 'Mount its disk. If you emptied it on purpose, put a file .keep in it.';
    END IF;
    PERFORM _require_export_folder();

    RETURN QUERY
    SELECT DISTINCT e.hour
    FROM jsonb_to_recordset(v_found -> 'files') AS e (hour timestamp, is_export boolean, written_at timestamptz)
    LEFT JOIN _hours AS h USING (hour)
    -- Only an export that the last merge wrote is sure to hold nothing but what the provenance says.
    WHERE (e.is_export AND CASE
        -- Once it is filtered, only that version: an older one has come back from a backup.
        WHEN upper(h.filtered_during) > h.merged_at THEN e.written_at <@ h.filtered_during
        ELSE e.written_at BETWEEN h.merged_at - make_interval(secs => h.seconds + 0.1) AND h.merged_at
    END) IS NOT TRUE;
END
$$;

COMMENT ON FUNCTION _doubtful_exports IS
'The hours with a file in the output folder that must be read to know its tweets.';
