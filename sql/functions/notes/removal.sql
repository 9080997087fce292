-- Takes forgotten tweets out of final_db and the provenance, and notes what must follow.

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

-- Notes those of these tables whose statistics quote one of these rows, given as objects by column.
CREATE OR REPLACE FUNCTION _note_quoting_tables(p_tables regclass[], p_rows jsonb[])
RETURNS void
LANGUAGE plpgsql STRICT
AS $$
BEGIN
    WITH known AS MATERIALIZED (
        SELECT t.oid::regclass AS quoter, t.reltuples, c.oid <> t.oid AS is_index, s.*
        FROM pg_class AS t
        CROSS JOIN LATERAL (SELECT t.oid UNION ALL SELECT indexrelid FROM pg_index WHERE indrelid = t.oid) AS own (oid)
        JOIN pg_class AS c ON c.oid = own.oid
        CROSS JOIN LATERAL (
            SELECT
                attname::text AS name, histogram_bounds::text AS bounds, most_common_vals::text AS common,
                most_common_freqs, most_common_elems::text AS words, most_common_elem_freqs
            FROM pg_stats WHERE (schemaname, tablename) = (current_schema(), c.relname) OFFSET 0
        ) AS s
        WHERE t.oid = ANY (p_tables::oid[])
    ), quoted (quoter, name, value, rows) AS MATERIALIZED (
        SELECT quoter, name, unnest(bounds::text[]), 0 FROM known WHERE p_rows[1] ? name
        UNION ALL
        SELECT quoter, name, unnest(common::text[]), unnest(most_common_freqs) * reltuples
        FROM known WHERE p_rows[1] ? name
        UNION ALL
        SELECT quoter, 'word', unnest(words::text[]), unnest(most_common_elem_freqs) * reltuples
        FROM known WHERE is_index
    ), erased (name, value) AS (
        SELECT pair.* FROM unnest(p_rows) AS gone, jsonb_each_text(gone) AS pair WHERE EXISTS (SELECT FROM quoted)
        UNION ALL
        SELECT 'word', unnest(tsvector_to_array(_words(_spaced(gone ->> 'tweet_text'))))
        FROM unnest(p_rows) AS gone WHERE EXISTS (SELECT FROM quoted WHERE name = 'word')
    )
    INSERT INTO _quoting_tables
    SELECT DISTINCT quoter::text
    FROM (SELECT quoter, name COLLATE "C", value COLLATE "C", rows FROM quoted) AS q
    JOIN (SELECT name COLLATE "C", value COLLATE "C" FROM erased) AS e USING (name, value)
    GROUP BY quoter, name, value, rows
    -- A value that far more rows share, such as a city, tells nothing of these, and would be sampled again.
    HAVING rows <= 10 * count(*) OR name = 'user_id' AND EXISTS (SELECT FROM _forgotten_users WHERE user_id = value);
END
$$;

-- Where the statistics meet the rows that a month of final_db, or its detached table, has lost.
CREATE OR REPLACE FUNCTION _note_quoted_tweets(p_month date, p_rows jsonb[], p_lacks_rows boolean)
RETURNS void
LANGUAGE plpgsql
AS $$
DECLARE
    v_table regclass := coalesce(_partition_of(p_month), _detached_table(p_month));
BEGIN
    PERFORM _note_quoting_tables(ARRAY[v_table, 'final_db', 'users', 'place_weekly'], p_rows);
    -- A cluster keeps the statistics on its workers.
    INSERT INTO _quoting_tables
    SELECT v_table WHERE (p_rows IS NOT NULL OR p_lacks_rows) AND v_table IS NOT NULL AND _is_distributed();

    -- Rows of an absent month, or that were deleted by hand, cannot be compared. Older statistics may quote them.
    INSERT INTO _quoting_tables
    SELECT quoter
    FROM unnest(ARRAY[v_table, 'final_db', 'users', 'place_weekly']) AS quoter JOIN pg_class ON oid = quoter
    WHERE p_lacks_rows
        AND EXISTS (SELECT FROM pg_stats WHERE (schemaname, tablename) = (current_schema(), relname) OFFSET 0)
        AND NOT EXISTS (
            SELECT FROM _retired_months
            WHERE month = p_month AND relkind = 'p' AND retired_at < pg_stat_get_last_analyze_time(quoter)
        );
END
$$;
