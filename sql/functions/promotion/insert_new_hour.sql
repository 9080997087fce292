CREATE OR REPLACE FUNCTION _insert_new_hour()
RETURNS bigint
LANGUAGE plpgsql
SET search_path FROM CURRENT
SET enable_sort = off
SET plan_cache_mode = force_custom_plan  -- Only so are the arrays hashed.
AS $$
DECLARE
    v_added bigint;
    v_contested bigint[] := ARRAY(SELECT message_id FROM pg_temp.rivals);
BEGIN
    -- Provenance says that final_db has none of these ids, so no row needs a look first.
    INSERT INTO final_db SELECT * FROM pg_temp.merged_table WHERE message_id <> ALL (v_contested);
    GET DIAGNOSTICS v_added = ROW_COUNT;

    INSERT INTO _added_tweets
    SELECT CASE
        WHEN r.ids IS NULL THEN s.ids ELSE ARRAY(SELECT unnest(s.ids) EXCEPT SELECT unnest(r.ids))
    END
    FROM pg_temp.staged_ids AS s
    LEFT JOIN (
        SELECT _id_bucket(message_id) AS bucket, array_agg(message_id) AS ids FROM pg_temp.rivals GROUP BY 1
    ) AS r USING (bucket)
    WHERE (SELECT track_changes FROM settings);

    PERFORM _compare_rows(min(message_id), max(message_id), array_agg(message_id))
    FROM pg_temp.rivals
    WHERE we_win
    HAVING count(*) > 0;
    RETURN v_added;
EXCEPTION WHEN unique_violation THEN
    RETURN NULL;  -- Someone wrote to final_db by hand.
END
$$;

COMMENT ON FUNCTION _insert_new_hour IS
'The quick way for an hour that was never loaded. Gives the rows added, or NULL if _find_changes is needed.';
