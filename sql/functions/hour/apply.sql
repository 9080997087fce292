-- Writing a plan to final_db.

-- Comes before _apply_changes, while final_db still has the old rows. It notes them for a search for users, for the
-- metrics, for Parquet copies and for imports. p_inserted is what _insert_unrivalled has added.
CREATE OR REPLACE FUNCTION _note_changes(p_inserted bigint DEFAULT 0)
RETURNS void
LANGUAGE plpgsql
AS $$
BEGIN
    IF (SELECT count(*) FROM pg_temp._changes) > 100 THEN
        ANALYZE pg_temp._changes (change, message_id);
    END IF;
    PERFORM _note_disputed_authors();
    PERFORM _note_for_metrics(p_after_insert => p_inserted > 0);
    PERFORM _stamp_months(ARRAY(
        SELECT unnest(ARRAY[lowest, highest]) FROM pg_temp._staged_ids WHERE p_inserted > 0
        UNION ALL
        SELECT unnest(ARRAY[min(message_id), max(message_id)]) FROM pg_temp._changes GROUP BY _id_bucket(message_id)
    ), _is_refill());
    PERFORM _set_imports_aside()
    WHERE EXISTS (SELECT FROM pg_temp._rivals WHERE is_imported) AND EXISTS (SELECT FROM pg_temp._changes);
    -- final_db now reflects neither version of such a file whole, so it stays pending whichever is there.
    UPDATE _files SET mtime_ns = NULL, checksum = NULL
    WHERE file_id = ANY (ARRAY(SELECT DISTINCT file_id FROM pg_temp._rivals WHERE is_from_changed_file));
END
$$;

CREATE OR REPLACE FUNCTION _apply_changes()
RETURNS void
LANGUAGE plpgsql
SET plan_cache_mode = force_custom_plan
AS $$
DECLARE
    v_ids bigint[];
    v_columns text;
BEGIN
    IF NOT EXISTS (SELECT FROM pg_temp._changes) THEN
        RETURN;
    END IF;
    FOR v_ids IN
        SELECT ids FROM _id_portions(ARRAY(SELECT message_id FROM pg_temp._changes WHERE change = 'remove'))
    LOOP
        DELETE FROM final_db WHERE message_id = ANY (v_ids);
    END LOOP;

    -- Apart from the changed rows, because ON CONFLICT takes half as long again.
    INSERT INTO final_db SELECT (tweet).* FROM pg_temp._changes WHERE change = 'add';
    SELECT string_agg(format('%1$I = excluded.%1$I', attname), ', ') INTO v_columns
    FROM pg_attribute
    WHERE attrelid = 'final_db'::regclass AND attnum > 1 AND NOT attisdropped;
    EXECUTE
        'INSERT INTO final_db SELECT (tweet).* FROM pg_temp._changes WHERE change = ''change'' '
        'ON CONFLICT (message_id) DO UPDATE SET ' || v_columns;
END
$$;

-- Adds the tweets of a new hour that no other hour holds. final_db cannot have them, so no row is compared first.
CREATE OR REPLACE FUNCTION _insert_unrivalled(p_hour timestamp, OUT inserted bigint)
LANGUAGE plpgsql
SET enable_sort = off
SET plan_cache_mode = force_custom_plan
AS $$
DECLARE
    v_contested bigint[] := ARRAY(SELECT message_id FROM pg_temp._rivals);
BEGIN
    INSERT INTO final_db SELECT * FROM pg_temp.merged_table WHERE message_id <> ALL (v_contested);
    GET DIAGNOSTICS inserted = ROW_COUNT;
EXCEPTION WHEN unique_violation OR internal_error THEN  -- Citus gives the first the code of the second.
    -- Someone wrote to final_db by hand, or a restored hour has tweets of another month. So we plan anew.
    SET LOCAL enable_sort = on;
    DELETE FROM pg_temp._changes;
    PERFORM _compare_hour(p_hour);
    inserted := 0;
END
$$;

-- Keeps an imported row from when it is first overwritten until it wins again.
CREATE OR REPLACE FUNCTION _set_imports_aside()
RETURNS void
LANGUAGE sql
AS $$
    INSERT INTO _displaced_imports
    SELECT * FROM _stored_rows(ARRAY(
        SELECT message_id FROM pg_temp._changes JOIN pg_temp._rivals USING (message_id) WHERE is_imported
    ))
    ON CONFLICT DO NOTHING;
    DELETE FROM _displaced_imports AS d USING pg_temp._rivals AS r
    WHERE r.message_id = d.message_id AND r.we_won AND NOT r.we_win;
$$;
