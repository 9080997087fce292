CREATE OR REPLACE FUNCTION _apply_changes()
RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT
SET plan_cache_mode = force_custom_plan
AS $$
DECLARE
    v_ids bigint[];
    v_columns text;
BEGIN
    IF NOT EXISTS (SELECT FROM pg_temp.changes) THEN
        RETURN;
    END IF;
    ANALYZE pg_temp.changes (change, message_id);

    IF (SELECT track_changes FROM settings) THEN
        INSERT INTO _added_tweets
        SELECT array_agg(message_id) FROM pg_temp.changes WHERE change = 'add' GROUP BY _id_bucket(message_id);
        INSERT INTO _replaced_tweets
        SELECT f.message_id, f.tweet_date FROM pg_temp.changes AS c, _stored_row(c.message_id) AS f;
    END IF;

    -- An imported row is set aside when it is first overwritten, until it wins again.
    IF EXISTS (SELECT FROM pg_temp.rivals WHERE is_imported) THEN
        INSERT INTO _displaced_imports
        SELECT f.*
        FROM pg_temp.changes JOIN pg_temp.rivals AS r USING (message_id), _stored_row(r.message_id) AS f
        WHERE r.is_imported
        ON CONFLICT DO NOTHING;
        DELETE FROM _displaced_imports AS d USING pg_temp.rivals AS r
        WHERE r.message_id = d.message_id AND r.we_won AND NOT r.we_win;
    END IF;

    -- By bucket, so that each statement concerns one partition.
    FOR v_ids IN
        SELECT array_agg(message_id) FROM pg_temp.changes WHERE change = 'remove' GROUP BY _id_bucket(message_id)
    LOOP
        DELETE FROM final_db WHERE message_id = ANY (v_ids);
    END LOOP;

    SELECT string_agg(format('%1$I = excluded.%1$I', attname), ', ') INTO v_columns
    FROM pg_attribute
    WHERE attrelid = 'final_db'::regclass AND attnum > 1 AND NOT attisdropped;
    EXECUTE
        'INSERT INTO final_db SELECT (tweet).* FROM pg_temp.changes WHERE change <> ''remove'' '
        'ON CONFLICT (message_id) DO UPDATE SET ' || v_columns;
END
$$;

COMMENT ON FUNCTION _apply_changes IS 'Carries out the changes table on final_db.';
