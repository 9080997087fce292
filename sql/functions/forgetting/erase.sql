-- The stage that takes listed tweets out of the database: final_db and the provenance.

CREATE OR REPLACE FUNCTION _queue_erasing(p_job _jobs)
RETURNS void
LANGUAGE plpgsql
AS $$
BEGIN
    PERFORM _index_earlier_rejects();
    -- An hour that went by the lists before these ids were on them must finish first.
    IF EXISTS (SELECT FROM _erasures WHERE removed IS NULL) THEN
        PERFORM _lock_forgotten(p_alone => TRUE);
        PERFORM _add_tasks(p_job.job_id, '_erase_portion', ARRAY(
            -- What loads have left is nearly always no work, and not worth starting runners for.
            SELECT ROW(CASE WHEN request IS NULL THEN -(erasure / 1000) END, NULL, to_jsonb(erasure), NULL)::_new_task
            FROM _erasures
            WHERE removed IS NULL
            ORDER BY erasure
        ));
    END IF;
    -- This stage follows the search of final_db, which a call that takes over then need not repeat.
    UPDATE _requests_to_forget SET has_searched_final_db = TRUE
    WHERE request IN (
        SELECT request FROM _requests_to_forget
        WHERE request <= (p_job.memo -> 'newest_request')::integer AND NOT has_searched_final_db
        ORDER BY request
        FOR UPDATE
    );
END
$$;

-- A step: takes one portion of tweets out of the database.
CREATE OR REPLACE FUNCTION _erase_portion(p_task _tasks, OUT outcome _outcome)
LANGUAGE plpgsql
SET work_mem = '64MB'
AS $$
DECLARE
    v_number bigint := p_task.input::bigint;
    v_portion _erasures;
    v_removed bigint;
BEGIN
    SELECT * INTO v_portion FROM _erasures WHERE erasure = v_number AND removed IS NULL FOR UPDATE;
    IF NOT FOUND THEN
        RETURN;  -- Another call was first.
    END IF;

    PERFORM _queue_rejects(v_portion.ids);
    IF v_portion.request IS NULL THEN
        -- Only an hour or an import that ran beside that load can have let a copy in.
        IF EXISTS (SELECT FROM _copies_of(v_portion.ids, p_but_hour => v_portion.hour)) THEN
            PERFORM _log_further_erasure(_erase_tweets(v_portion.ids));
        END IF;
        DELETE FROM _erasures WHERE erasure = v_number;
        RETURN;
    END IF;

    v_removed := _erase_tweets(v_portion.ids);
    UPDATE _erasures SET removed = v_removed WHERE erasure = v_number;
    IF v_removed > 0 OR p_task.task % 100 = 0 THEN
        outcome := _erasure_outcome(p_task, 'rows removed from final_db: ' || v_removed);
    END IF;
END
$$;

-- Takes tweets out of the database, and queues the exports and metrics that have them. Gives the rows removed.
CREATE OR REPLACE FUNCTION _erase_tweets(p_ids bigint[])
RETURNS bigint
LANGUAGE plpgsql
SET plan_cache_mode = force_custom_plan
SET extra_float_digits = 1
AS $$
DECLARE
    -- The columns that may tell who wrote a tweet, or what.
    v_telling constant text :=
        'message_id, tweet_text, tags, place, photo_url, user_id, user_name, user_location, latitude, longitude';
    v_held bigint[];
    v_month record;
    v_table regclass;
    v_dates bigint[];
    v_rows jsonb[];
    v_lost jsonb[];
    v_rowless bigint[];
    v_removed bigint := 0;
BEGIN
    PERFORM _lock_buckets(ARRAY(SELECT DISTINCT _id_bucket(unnest(p_ids))));
    v_held := _erase_provenance(p_ids);
    EXECUTE format(
        'WITH gone AS (DELETE FROM _displaced_imports WHERE message_id = ANY ($1) RETURNING %s) '
        'SELECT _note_quoting_tables(''{_displaced_imports}'', array_agg(to_jsonb(gone))) FROM gone', v_telling
    ) USING p_ids;

    FOR v_month IN
        SELECT
            date_trunc('month', id_time(id))::date AS month, min(id) AS lowest, max(id) AS highest,
            array_agg(id) AS ids, array_agg(id) FILTER (WHERE id = ANY (v_held)) AS held
        FROM unnest(p_ids) AS id
        GROUP BY 1
        ORDER BY 1
    LOOP
        PERFORM _open_partition(v_month.month);
        v_lost := NULL;
        -- A partition that was detached would bring them back when it is attached again.
        FOREACH v_table IN ARRAY array_remove(ARRAY['final_db', _detached_table(v_month.month)], NULL) LOOP
            EXECUTE format(
                'WITH gone AS (DELETE FROM %s WHERE message_id BETWEEN $1 AND $2 AND message_id = ANY ($3) '
                'RETURNING tweet_date, %s) '
                'SELECT coalesce(array_agg(tweet_date), ''{}''), array_agg(to_jsonb(gone) - ''tweet_date'') FROM gone',
                v_table, v_telling
            )
            INTO v_dates, v_rows USING v_month.lowest, v_month.highest, v_month.ids;
            v_lost := v_lost || v_rows;
            v_removed := v_removed + cardinality(v_dates);
            PERFORM _stamp_months(ARRAY[v_month.lowest]) WHERE v_dates <> '{}';

            INSERT INTO _stale_hours (hour)
            SELECT DISTINCT date_trunc('hour', epoch_time(tweet_date))
            FROM unnest(v_dates) AS tweet_date
            -- A row that was changed by hand may have a time that no timestamp holds.
            WHERE tweet_date BETWEEN -2e14 AND 2e14 AND (SELECT track_changes FROM settings);
        END LOOP;

        -- In a month that is present, these were deleted by hand, and the metrics may still count them.
        v_rowless := ARRAY(SELECT unnest(v_month.held) EXCEPT SELECT (unnest(v_lost) -> 'message_id')::bigint);
        IF v_rowless <> '{}' AND (SELECT track_changes FROM settings) THEN
            INSERT INTO _stale_hours (hour)
            SELECT DISTINCT date_trunc('hour', id_time(unnest(v_rowless)))
            FROM _month_state(v_month.month) WHERE state IS NULL;
        END IF;
        PERFORM _note_quoted_tweets(v_month.month, v_lost, p_lacks_rows => v_rowless <> '{}');
    END LOOP;
    DELETE FROM _disputed_authors WHERE message_id = ANY (p_ids);
    PERFORM _note_retired_for_metrics(ARRAY(SELECT DISTINCT _id_bucket(unnest(p_ids))));
    RETURN v_removed;
END
$$;

-- Counts the records of these tweets as forgotten, and queues the exports that have them. Gives those that had any.
CREATE OR REPLACE FUNCTION _erase_provenance(p_ids bigint[], OUT held bigint[])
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
    PERFORM _stamp_months(held);  -- Also where the month is absent, and so loses no row.
    -- In order, since another erasure may need the same files for other ids.
    PERFORM FROM _files WHERE file_id = ANY (v_files) AND hour IS NOT NULL ORDER BY file_id FOR NO KEY UPDATE;

    WITH copies AS (
        SELECT
            c.*,
            f.hour,
            row_number() OVER (PARTITION BY f.hour, c.message_id ORDER BY _precedence(f.feed, f.hour, f.path)) = 1
                AS was_kept
        FROM _copies_of(p_ids) AS c JOIN _files AS f USING (file_id)
        WHERE f.file_id = ANY (v_files)  -- Implied, here and below, but it keeps the planner from reading all files.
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

-- A row for each record of these tweets that the provenance knows.
CREATE OR REPLACE FUNCTION _copies_of(p_ids bigint[], p_but_hour timestamp DEFAULT NULL)
RETURNS TABLE (file_id integer, bucket bigint, message_id bigint)
LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_custom_plan
AS $$
DECLARE
    v_buckets bigint[] := ARRAY(SELECT DISTINCT _id_bucket(id) FROM (SELECT unnest(p_ids)) AS given (id));
BEGIN
    RETURN QUERY
    SELECT *
    FROM (
        SELECT i.file_id, i.bucket, unnest(i.ids) AS id
        FROM _file_ids AS i
        WHERE i.bucket = ANY (v_buckets)
            AND i.file_id NOT IN (SELECT f.file_id FROM _files AS f WHERE f.hour = p_but_hour)
    ) AS near
    WHERE near.id = ANY (p_ids);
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
