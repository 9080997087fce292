CREATE OR REPLACE FUNCTION _stage_successors(p_hour timestamp, p_call bigint)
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
        -- A negative rank puts these rows ahead of the hour's own in merged_table.
        SELECT
            _hour_number(p_hour) AS hour_number, -f.file_id AS file_rank, f.path, f.feed, f.hour, h.max_rows,
            f.path IN (SELECT a.path FROM _accepted_files AS a) AS accepted, FALSE AS may_give_up
        FROM _files AS f JOIN _hours AS h USING (hour)
        WHERE f.file_id = ANY (ARRAY(SELECT DISTINCT file_id FROM pg_temp._rivals WHERE we_won AND NOT we_win))
    LOOP
        PERFORM _pull_files(jsonb_build_array(v_file));
        IF NOT _take_successor_file(-v_file.file_rank, p_call) THEN
            RAISE 'tweets that this removes have another copy in %, which is gone, unreadable or changed', v_file.path
                USING ERRCODE = 'GT003',
                HINT = format('Put it back, or reprocess a range that has its hour too, %s.', _hour_label(v_file.hour));
        END IF;
        DELETE FROM pg_temp._fed_files WHERE file_rank = v_file.file_rank;

        WITH succeeded AS (
            UPDATE pg_temp._rivals SET we_win = TRUE
            WHERE file_id = -v_file.file_rank AND we_won AND NOT we_win
            RETURNING message_id
        )
        SELECT array_agg(message_id) INTO v_ids FROM succeeded;
        DELETE FROM pg_temp._fed_rows WHERE file_rank = v_file.file_rank AND (message_id = ANY (v_ids)) IS NOT TRUE;
        DELETE FROM pg_temp._fed_ids WHERE file_rank = v_file.file_rank;
        INSERT INTO pg_temp._fed_ids
        SELECT v_file.hour_number, v_file.file_rank, _id_bucket(id), min(id), max(id), array_agg(id)
        FROM unnest(v_ids) AS id
        GROUP BY 3;
    END LOOP;
END
$$;

COMMENT ON FUNCTION _stage_successors IS 'Reads again the copies that had lost to rows which this hour now lacks.';
