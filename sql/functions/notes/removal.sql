-- Takes forgotten tweets out of final_db and the provenance, and notes what must follow.

-- Takes tweets out of the database, and queues the exports, metrics and statistics that have them.
-- Gives the number of rows removed.
CREATE OR REPLACE FUNCTION _erase_tweets(p_ids bigint[])
RETURNS bigint
LANGUAGE plpgsql
SET plan_cache_mode = force_custom_plan
AS $$
DECLARE
    v_buckets bigint[] := ARRAY(SELECT DISTINCT _id_bucket(unnest(p_ids)));
    v_held bigint[];
    v_month record;
    v_detached regclass;
    v_table regclass;
    v_ids bigint[];
    v_dates bigint[];
    v_deleted bigint[];
    v_removed bigint := 0;
BEGIN
    PERFORM _lock_buckets(v_buckets);
    v_held := _erase_provenance_and_queue_exports(p_ids);
    DELETE FROM _displaced_imports WHERE message_id = ANY (p_ids);
    PERFORM _note_touched_tables('_displaced_imports') WHERE FOUND;
    DELETE FROM _disputed_authors WHERE message_id = ANY (p_ids);
    PERFORM _note_touched_tables('_disputed_authors') WHERE FOUND;
    PERFORM _note_retired_for_metrics(v_buckets);

    FOR v_month IN
        SELECT
            date_trunc('month', id_time(id))::date AS month, min(id) AS lowest, max(id) AS highest,
            array_agg(id) AS ids, array_agg(id) FILTER (WHERE id = ANY (v_held)) AS held
        FROM unnest(p_ids) AS id
        GROUP BY 1
        ORDER BY 1
    LOOP
        PERFORM _open_partition(v_month.month);
        v_detached := _detached_table(v_month.month);  -- It would bring them back when it is attached again.
        v_deleted := '{}';
        FOREACH v_table IN ARRAY array_remove(ARRAY['final_db', v_detached], NULL) LOOP
            EXECUTE format(
                'WITH gone AS (DELETE FROM %s WHERE message_id BETWEEN $1 AND $2 AND message_id = ANY ($3) '
                'RETURNING message_id, tweet_date) SELECT array_agg(message_id), array_agg(tweet_date) FROM gone',
                v_table
            )
            INTO v_ids, v_dates USING v_month.lowest, v_month.highest, v_month.ids;
            v_deleted := v_deleted || v_ids;
            PERFORM _stamp_months(ARRAY[v_month.lowest], p_is_erasure => TRUE) WHERE v_dates <> '{}';
            PERFORM _note_stale_hours(v_dates);
        END LOOP;
        v_removed := v_removed + cardinality(v_deleted);
        CONTINUE WHEN v_deleted = '{}' AND v_month.held IS NULL;

        PERFORM _note_touched_tables(VARIADIC v_detached || ARRAY(
            SELECT partition FROM _partitions() WHERE ids && int8range(v_month.lowest, v_month.highest, '[]')
        ));
        -- Where the month is present, a tweet without a row was deleted by hand. The metrics may still count it.
        v_ids := ARRAY(SELECT unnest(v_month.held) EXCEPT SELECT unnest(v_deleted));
        PERFORM _note_stale_hours(ARRAY(SELECT as_epoch(id_time(unnest(v_ids)))))
        WHERE v_ids <> '{}' AND (_month_state(v_month.month)).state IS NULL;
    END LOOP;
    RETURN v_removed;
END
$$;

-- The files' records of these tweets then count as forgotten. Gives the tweets that had such a record.
CREATE OR REPLACE FUNCTION _erase_provenance_and_queue_exports(p_ids bigint[], OUT held bigint[])
LANGUAGE plpgsql
SET plan_cache_mode = force_custom_plan
AS $$
DECLARE
    v_files integer[];
BEGIN
    SELECT array_agg(DISTINCT file_id), array_agg(DISTINCT message_id) INTO v_files, held FROM _copies_of(p_ids);
    IF v_files IS NULL THEN
        RETURN;
    END IF;
    PERFORM _stamp_months(held, p_is_erasure => TRUE);  -- Also where the month is absent, and so loses no row.
    -- In order, since another erasure may need the same files for other ids.
    PERFORM FROM _files WHERE file_id = ANY (v_files) AND hour IS NOT NULL ORDER BY file_id FOR NO KEY UPDATE;

    WITH copies AS (
        SELECT
            c.*,
            f.hour,
            row_number() OVER (PARTITION BY f.hour, c.message_id ORDER BY _precedence(f.feed, f.hour, f.path)) = 1
                AS was_kept
        FROM _copies_of(p_ids) AS c JOIN _files AS f USING (file_id)
        WHERE f.file_id = ANY (v_files)  -- Redundant, as below, but it keeps the planner from reading all files.
    ), queued AS (
        INSERT INTO _unscrubbed_hours
        SELECT hour, array_agg(message_id) FROM copies WHERE hour IS NOT NULL AND was_kept GROUP BY hour
    ), recounted AS (
        -- The provenance has an id for each record, so these are the counts that a fresh load would give.
        UPDATE _files AS f
        SET kept = f.kept - gone.kept,
            duplicate = f.duplicate - (cardinality(gone.ids) - gone.kept),
            forgotten_ids = f.forgotten_ids || gone.ids
        FROM (
            SELECT file_id, array_agg(message_id) AS ids, count(*) FILTER (WHERE was_kept) AS kept
            FROM copies WHERE hour IS NOT NULL GROUP BY file_id
        ) AS gone
        WHERE f.file_id = gone.file_id AND f.file_id = ANY (v_files)
    ), touched AS (
        SELECT file_id, bucket, count(*) AS records FROM copies GROUP BY file_id, bucket
    ), emptied AS (
        DELETE FROM _file_ids AS i USING touched AS t
        WHERE (i.file_id, i.bucket) = (t.file_id, t.bucket) AND cardinality(i.ids) = t.records
    )
    UPDATE _file_ids AS i SET ids = ARRAY(SELECT id FROM unnest(i.ids) AS id WHERE id <> ALL (p_ids))
    FROM touched AS t
    WHERE (i.file_id, i.bucket) = (t.file_id, t.bucket) AND cardinality(i.ids) > t.records;
END
$$;

-- Records rows that were erased outside a request, if there were any.
CREATE OR REPLACE FUNCTION _log_further_erasure(p_removed bigint)
RETURNS void
LANGUAGE sql
SET search_path FROM CURRENT
AS $$
    INSERT INTO _history (action, removed, detail)
    SELECT 'forget', p_removed, format('a load came upon forgotten tweets; rows removed: %s', p_removed)
    WHERE p_removed > 0;
$$;

-- Notes that an erasure has changed these tables, whose dead rows and statistics may therefore still quote a tweet.
CREATE OR REPLACE FUNCTION _note_touched_tables(VARIADIC p_tables regclass[])
RETURNS void
LANGUAGE sql
AS $$
    INSERT INTO _touched_tables (name, request, needs_analyze)
    SELECT name, request, NOT starts_with(name, '_')  -- Private tables keep no statistics of text from tweets.
    FROM unnest(p_tables::text[]) AS name LEFT JOIN _requests_to_forget ON finished_at IS NULL
    WHERE name IS NOT NULL;
$$;
