CREATE OR REPLACE FUNCTION _stage_successors(p_hour timestamp)
RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT
SET plan_cache_mode = force_custom_plan  -- Only so is the array hashed.
AS $$
DECLARE
    v_file record;
    v_ids bigint[];
BEGIN
    FOR v_file IN
        -- A negative file_no puts these rows ahead of the hour's own in merged_table.
        SELECT -f.file_id AS file_no, f.path, f.feed, f.hour, h.max_rows, NULL AS max_bad_percent
        FROM _files AS f JOIN _hours AS h USING (hour)
        WHERE f.file_id = ANY (ARRAY(SELECT DISTINCT file_id FROM pg_temp.rivals WHERE we_won AND NOT we_win))
    LOOP
        PERFORM _stage_files(v_file.hour, jsonb_build_array(v_file), NULL);
        IF NOT _may_succeed(p_hour, -v_file.file_no) THEN
            RAISE '% has the next best copy of removed tweets, but it is gone, unreadable or changed', v_file.path
                USING ERRCODE = 'GT003',
                HINT = format('Put it back, or reprocess a range that has its hour too, %s.', _hour_label(v_file.hour));
        END IF;
        DELETE FROM pg_temp.staged_files WHERE file_no = v_file.file_no;

        WITH succeeded AS (
            UPDATE pg_temp.rivals SET we_win = TRUE
            WHERE file_id = -v_file.file_no AND we_won AND NOT we_win
            RETURNING message_id
        )
        SELECT array_agg(message_id) INTO v_ids FROM succeeded;
        DELETE FROM pg_temp.staged_rows WHERE file_no = v_file.file_no AND (message_id = ANY (v_ids)) IS NOT TRUE;
    END LOOP;
END
$$;

COMMENT ON FUNCTION _stage_successors IS 'Reads again the copies that had lost to rows which this hour now lacks.';
