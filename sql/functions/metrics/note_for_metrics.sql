CREATE OR REPLACE FUNCTION _note_for_metrics(p_after_insert boolean)
RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT
SET plan_cache_mode = force_custom_plan
AS $$
BEGIN
    IF NOT (SELECT track_changes FROM settings) THEN
        RETURN;
    END IF;

    IF p_after_insert THEN
        INSERT INTO _added_tweets
        SELECT CASE WHEN r.ids IS NULL THEN s.ids ELSE ARRAY(SELECT unnest(s.ids) EXCEPT SELECT unnest(r.ids)) END
        FROM pg_temp._staged_ids AS s
        LEFT JOIN (
            SELECT _id_bucket(message_id) AS bucket, array_agg(message_id) AS ids FROM pg_temp._rivals GROUP BY 1
        ) AS r USING (bucket);
    END IF;
    INSERT INTO _added_tweets
    SELECT array_agg(message_id) FROM pg_temp._changes WHERE change = 'add' GROUP BY _id_bucket(message_id);
    INSERT INTO _replaced_tweets
    SELECT message_id, tweet_date
    FROM _stored_rows(ARRAY(SELECT message_id FROM pg_temp._changes WHERE change <> 'add'));
END
$$;

COMMENT ON FUNCTION _note_for_metrics IS
'Where the metrics meet a write: notes the tweets that it changes, and those of _insert_new_hour.';
