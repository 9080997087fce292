-- The stages that find the tweets of newly forgotten users: first in the database, and then in those delivered
-- files that must settle a doubt, or that hold what the database does not know.

CREATE OR REPLACE FUNCTION _queue_row_search(p_job _jobs)
RETURNS void
LANGUAGE plpgsql
AS $$
DECLARE
    v_users numeric := (SELECT sum(user_ids) FROM _requests_to_forget WHERE NOT has_searched_final_db);
BEGIN
    IF v_users > 0 THEN
        -- Nothing may be left that names the users of a lost month, so a copy of it counts as outdated.
        PERFORM _stamp_months(array_agg(first_id_at(month)))
        FROM missing_months() WHERE state IN ('dropped', 'emptied');
        PERFORM _add_tasks(p_job.job_id, '_search_months', ARRAY(
            SELECT ROW(
                NULL, NULL, jsonb_build_array(lower(ids), coalesce(upper(ids) - 1, 9223372036854775807)), NULL
            )::_new_task
            FROM (
                SELECT unnest(range_agg(ids))
                FROM (
                    SELECT ids, _has_user_index(partition) FROM _partitions()
                    UNION ALL
                    SELECT int8range(lowest, highest, '[]'), state <> 'detached'
                    FROM missing_months(), _month_ids(month) WHERE state IN ('retired', 'dropped', 'detached')
                ) AS months (ids, is_quick)
                -- Looking up a few users costs less than a task does, so such months share one.
                GROUP BY CASE WHEN v_users > 100 OR NOT is_quick THEN ids END
            ) AS shares (ids)
            ORDER BY ids
        ));
    END IF;
END
$$;

CREATE OR REPLACE FUNCTION _has_user_index(p_partition regclass)
RETURNS boolean
LANGUAGE sql STABLE
AS $$
    SELECT EXISTS (
        SELECT FROM pg_index JOIN pg_attribute ON (attrelid, attnum) = (indrelid, indkey[0])
        WHERE indrelid = p_partition AND attname = 'user_id' AND indisvalid AND indpred IS NULL
    );
$$;

-- A step: lists the tweets that some months have from the new users, and queues the files that must tell of others.
CREATE OR REPLACE FUNCTION _search_months(p_task _tasks)
RETURNS _outcome
LANGUAGE plpgsql
SET work_mem = '16MB'
SET plan_cache_mode = force_custom_plan
AS $$
DECLARE
    v_lowest bigint := (p_task.input -> 0)::bigint;
    v_highest bigint := (p_task.input -> 1)::bigint;
    v_request integer;
    v_sure bigint[];
    v_doubtful bigint[];
    v_user_ids text[];
BEGIN
    PERFORM _lock_table('final_db', 'ACCESS SHARE');  -- No month is retired while we look.
    FOR v_request, v_user_ids IN
        SELECT request, part FROM _requests_to_forget, _users_in_parts(request) AS part
        WHERE user_ids > 0 AND NOT has_searched_final_db
    LOOP
        WITH leads AS (
            SELECT * FROM _leads_to_users(v_user_ids, v_lowest, v_highest)
        ), queued AS (
            INSERT INTO _unsearched_hours (hour, request, file_id, suspects)
            SELECT hour, v_request, file_id, array_agg(message_id)
            FROM leads, LATERAL (SELECT hour FROM _files WHERE file_id = leads.file_id OFFSET 0) AS f
            GROUP BY hour, file_id
        )
        SELECT array_agg(message_id) FILTER (WHERE is_sure), array_agg(message_id) FILTER (WHERE NOT is_sure)
        INTO v_sure, v_doubtful
        FROM leads WHERE file_id IS NULL;

        PERFORM _lock_forgotten();
        PERFORM _ban_tweets(v_sure, v_request);
        PERFORM _ban_on_doubt(v_doubtful, v_request);
    END LOOP;
    RETURN _erasure_outcome(p_task, 'searched final_db from ' || to_char(id_time(v_lowest), 'YYYY-MM'));
END
$$;

-- The tweets in a range of ids that are, or may be, by these users. Where files can tell, there is a row for each.
CREATE OR REPLACE FUNCTION _leads_to_users(p_user_ids text[], p_lowest bigint, p_highest bigint)
RETURNS TABLE (message_id bigint, is_sure boolean, file_id integer)
LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_custom_plan
SET enable_nestloop = off  -- Nothing tells how many tweets there are.
SET extra_float_digits = 1
AS $$
#variable_conflict use_column
DECLARE
    v_doubles text[] := ARRAY(
        SELECT _rounded_id(id::bigint)::text FROM unnest(p_user_ids) AS id EXCEPT SELECT unnest(p_user_ids)
    );
    v_spellings text[] := p_user_ids || v_doubles;
BEGIN
    -- An import keeps user_id as its table had it, which may be as pandas prints a double.
    IF EXISTS (SELECT FROM _imports) THEN
        v_spellings := v_spellings || ARRAY(
            SELECT unnest(ARRAY[id || '.0', id::float8::text]) FROM unnest(v_spellings) AS id
        );
    END IF;

    RETURN QUERY
    WITH named AS MATERIALIZED (
        SELECT *, user_id = ANY (v_doubles) AS is_double FROM _tweets_naming(v_spellings, p_lowest, p_highest)
    ), shown AS (
        SELECT message_id FROM named WHERE NOT is_double AND origin IN ('stored', 'displaced')
    ), unsure AS (
        SELECT * FROM named WHERE NOT EXISTS (SELECT FROM shown WHERE shown.message_id = named.message_id)
    ), holders AS (
        SELECT c.message_id, f.*
        FROM _copies_of(ARRAY(SELECT message_id FROM unsure)) AS c,
            LATERAL (
                SELECT file_id, feed, rounded_ids, loaded_at FROM _files WHERE file_id = c.file_id OFFSET 0
            ) AS f
    ), retired AS (
        -- A file that was loaded later may have corrected the user.
        SELECT message_id FROM unsure JOIN holders USING (message_id)
        WHERE origin = 'retired' AND NOT is_double
        GROUP BY message_id
        HAVING max(loaded_at) < min(retired_at)
    )
    SELECT message_id, TRUE, NULL::integer FROM (TABLE shown UNION ALL TABLE retired) AS sure
    UNION ALL
    SELECT DISTINCT message_id, FALSE, file_id
    FROM unsure JOIN holders USING (message_id)
    WHERE feed <> 'import' AND (rounded_ids > 0 OR NOT is_double)
        AND NOT EXISTS (SELECT FROM retired WHERE retired.message_id = unsure.message_id)
    UNION ALL
    -- No file tells how an imported user id was first written.
    SELECT message_id, FALSE, NULL
    FROM unsure LEFT JOIN holders USING (message_id)
    WHERE origin IN ('stored', 'displaced')
    GROUP BY message_id
    HAVING bool_and(origin = 'displaced')
        OR bool_or(feed IS NULL OR feed = 'import') AND bool_or(feed = 'sbg') IS NOT TRUE;
END
$$;

-- Every place where the database ties a tweet in a range of ids to one of these values of user_id.
CREATE OR REPLACE FUNCTION _tweets_naming(p_spellings text[], p_lowest bigint, p_highest bigint)
RETURNS TABLE (message_id bigint, user_id text, origin text, retired_at timestamptz)
LANGUAGE plpgsql STABLE
SET jit = off
SET plan_cache_mode = force_custom_plan
SET enable_nestloop = on
AS $$
DECLARE
    v_place record;
BEGIN
    FOR v_place IN
        VALUES ('final_db'::name, 'stored'), ('_displaced_imports', 'displaced'), ('_disputed_authors', 'disputed')
        UNION ALL
        SELECT _partition_name(month), 'stored' FROM missing_months(id_time(p_lowest)::date, id_time(p_highest)::date)
        WHERE state = 'detached'
    LOOP
        RETURN QUERY EXECUTE format(
            'SELECT message_id, user_id::text, %L::text, NULL::timestamptz FROM %I '
            'WHERE message_id BETWEEN $2 AND $3 AND user_id = ANY ($1)', v_place.column2, v_place.column1
        )
        USING p_spellings, p_lowest, p_highest;
    END LOOP;

    FOR v_place IN
        SELECT * FROM _retired_months, _month_ids(month) WHERE lowest <= p_highest AND highest >= p_lowest
    LOOP
        RETURN QUERY
        SELECT id, a.user_id::text, 'retired', v_place.retired_at
        FROM _retired_authors AS a, unnest(a.ids) AS id
        WHERE a.month = v_place.month AND a.user_id = ANY (p_spellings) AND id BETWEEN p_lowest AND p_highest;
    END LOOP;
END
$$;

-- Lists tweets that may be by a forgotten user, where nothing can tell, and counts them for the receipt.
CREATE OR REPLACE FUNCTION _ban_on_doubt(p_ids bigint[], p_request integer)
RETURNS void
LANGUAGE plpgsql
AS $$
DECLARE
    v_new bigint[] := ARRAY(SELECT unnest(p_ids) EXCEPT SELECT unnest(_banned_among(p_ids)));
BEGIN
    IF v_new <> '{}' THEN
        PERFORM _ban_tweets(v_new, p_request);
        UPDATE _requests_to_forget SET erased_on_doubt = erased_on_doubt + cardinality(v_new) WHERE request = p_request;
    END IF;
END
$$;

CREATE OR REPLACE FUNCTION _queue_file_search(p_job _jobs)
RETURNS void
LANGUAGE plpgsql
SET work_mem = '64MB'
AS $$
DECLARE
    v_doubtful timestamp[];
BEGIN
    IF NOT EXISTS (SELECT FROM _requests_to_forget WHERE finished_at IS NULL AND user_ids > 0) THEN
        RETURN;
    END IF;
    PERFORM _lock_forgotten(p_alone => TRUE);  -- No export is renamed, and no hour searched, meanwhile.
    v_doubtful := ARRAY(SELECT _doubtful_exports());
    PERFORM _add_stages(p_job.job_id, '{}', jsonb_build_object('doubtful', v_doubtful, 'listed_after', max(entry)))
    FROM _history;

    UPDATE _requests_to_forget SET has_queued_search = TRUE WHERE user_ids > 0 AND NOT has_queued_search;
    IF FOUND THEN
        INSERT INTO _unsearched_hours (hour) SELECT unnest(v_doubtful) UNION SELECT _hours_of_unknown_authors();
    END IF;

    -- Small hours share one start of the feeder.
    PERFORM _add_tasks(p_job.job_id, '_search_hours', ARRAY(
        SELECT ROW(
            NULL, NULL,
            jsonb_agg(jsonb_build_object('hour', hour, 'is_doubtful', hour IN (SELECT unnest(v_doubtful)))), NULL
        )::_new_task
        FROM (
            SELECT hour, floor(sum(1000 + coalesce(read, 0)) OVER (ORDER BY hour) / 200000) AS portion
            FROM (SELECT DISTINCT hour FROM _unsearched_hours) AS u,
                LATERAL (SELECT sum(read) AS read FROM _files WHERE hour = u.hour) AS f
        ) AS weighed
        GROUP BY portion
        ORDER BY portion
    ));
END
$$;

-- The hours with tweets whose authors neither final_db nor the notes have.
CREATE OR REPLACE FUNCTION _hours_of_unknown_authors()
RETURNS SETOF timestamp
LANGUAGE plpgsql
AS $$
BEGIN
    RETURN QUERY
    SELECT hour FROM _unnoted_hours WHERE NOT awaits_files
    UNION
    SELECT hour FROM _files
    WHERE hour IS NOT NULL AND file_id = ANY (ARRAY(
        SELECT unnest((_month_state(month)).file_ids) FROM missing_months()
        WHERE state <> 'retired' AND NOT (state = 'detached' AND _is_watched(_detached_table(month)))
        UNION ALL
        SELECT _files_of_month(month) FROM _unwatched_partitions()
    ));

    PERFORM _list_files(tsrange(min(hour), max(hour) + interval '1 hour'))
    FROM _unnoted_hours WHERE awaits_files HAVING count(*) > 0;
    IF FOUND THEN
        RETURN QUERY
        SELECT hour FROM _unnoted_hours JOIN _files AS f USING (hour) LEFT JOIN pg_temp._listing AS l USING (hour, path)
        WHERE awaits_files
        GROUP BY hour
        HAVING count(l.size) = count(*);
    END IF;
EXCEPTION WHEN SQLSTATE 'GT004' THEN
    RETURN;  -- The data folder is still away.
END
$$;

-- A step: reads some hours, and lists their tweets by forgotten users.
CREATE OR REPLACE FUNCTION _search_hours(p_task _tasks)
RETURNS _outcome
LANGUAGE plpgsql
SET work_mem = '64MB'
AS $$
DECLARE
    v_taken tid[];
    v_hours timestamp[];
    v_lost timestamp[];
    v_hour timestamp;
    v_problem text;
BEGIN
    PERFORM _lock_forgotten();
    -- Another call may be on the same hours. Then we wait, and find them done.
    SELECT array_agg(ctid), array_agg(DISTINCT hour) INTO v_taken, v_hours
    FROM (
        SELECT ctid, hour FROM _unsearched_hours
        WHERE hour IN (SELECT i.hour FROM jsonb_to_recordset(p_task.input) AS i (hour timestamp))
        ORDER BY hour, ctid
        FOR UPDATE
    ) AS taken;
    IF v_hours IS NULL THEN
        RETURN NULL;
    END IF;

    PERFORM _clear_staging();
    PERFORM _pull_files(jsonb_agg(wanted ORDER BY file_rank))
    FROM (
        SELECT
            _hour_number(hour) AS hour_number, row_number() OVER (ORDER BY f.path) AS file_rank,
            f.path, f.feed, hour, f.size, h.max_rows
        FROM _files AS f LEFT JOIN _hours AS h USING (hour)
        WHERE hour = ANY (v_hours)
    ) AS wanted
    HAVING count(*) > 0;
    PERFORM _unstage_altered_files();

    -- The files speak for the export, unless they are gone or changed.
    v_lost := ARRAY(
        SELECT s.hour FROM pg_temp._fed_files AS s JOIN _files AS f USING (path)
        WHERE f.hour = ANY (v_hours) AND (
            s.error IS NOT NULL
            OR NOT _is_same_version((s.size, s.mtime_ns, s.checksum), (f.size, f.mtime_ns, f.checksum))
        )
    );
    FOR v_hour IN
        SELECT i.hour FROM jsonb_to_recordset(p_task.input) AS i (hour timestamp, is_doubtful boolean)
        WHERE i.is_doubtful
        UNION
        SELECT unnest(v_lost)
    LOOP
        BEGIN
            PERFORM _feed_exports(v_hour);
        EXCEPTION WHEN SQLSTATE 'GT004' THEN
            v_hours := array_remove(v_hours, v_hour);
            v_problem := SQLERRM;
        END;
    END LOOP;

    PERFORM _feed_unloaded_files() WHERE p_task.input @> '[{"is_doubtful": true}]';
    PERFORM _ban_fed_tweets(ARRAY(SELECT u FROM _unsearched_hours AS u WHERE ctid = ANY (v_taken)));
    PERFORM _note_searched_hours(v_hours, v_lost);
    PERFORM _clear_staging();

    DELETE FROM _unsearched_hours WHERE ctid = ANY (v_taken) AND hour = ANY (v_hours);
    RETURN _erasure_outcome(p_task, 'searched the files from ' || _hour_label(v_hours[1]), v_problem);
END
$$;

-- After a recovery or a rebuild, exports have tweets that are not loaded. If one of those has the double of a
-- forgotten user's id, this feeds the files of its time, which tell whether that id was written as a float.
CREATE OR REPLACE FUNCTION _feed_unloaded_files()
RETURNS void
LANGUAGE plpgsql
AS $$
DECLARE
    v_unsure bigint[] := ARRAY(SELECT message_id FROM _fed_by_forgotten_users(FALSE) WHERE NOT is_sure);
    v_hours timestamp[] := ARRAY(
        SELECT DISTINCT date_trunc('hour', id_time(id)) + make_interval(hours => generate_series(-1, 1))
        FROM (SELECT unnest(v_unsure) EXCEPT SELECT message_id FROM _copies_of(v_unsure)) AS unloaded (id)
        ORDER BY 1
    );
BEGIN
    IF v_hours = '{}' THEN
        RETURN;
    END IF;
    PERFORM _list_files(tsrange(v_hours[1], v_hours[cardinality(v_hours)] + interval '1 hour'));
    PERFORM _pull_files(jsonb_agg(wanted ORDER BY file_rank))
    FROM (
        SELECT
            _hour_number(hour) AS hour_number,
            (SELECT count(*) FROM pg_temp._fed_files) + row_number() OVER (ORDER BY path) AS file_rank,
            path, feed, hour, size, (SELECT max_rows FROM settings)
        FROM pg_temp._listing AS l
        WHERE hour = ANY (v_hours) AND NOT EXISTS (SELECT FROM _files AS f WHERE f.path = l.path)
    ) AS wanted
    HAVING count(*) > 0;
EXCEPTION WHEN SQLSTATE 'GT004' THEN
    RETURN;  -- The data folder is away, so the doubt remains.
END
$$;

-- Lists the fed tweets of forgotten users, and on doubt those for which no file could be read.
CREATE OR REPLACE FUNCTION _ban_fed_tweets(p_searches _unsearched_hours[])
RETURNS void
LANGUAGE plpgsql
SET enable_nestloop = off  -- The staging has no statistics.
AS $$
DECLARE
    v_found record;
BEGIN
    FOR v_found IN
        WITH found AS MATERIALIZED (
            SELECT * FROM _fed_by_forgotten_users(p_only_staged => FALSE)
        ), fed AS (
            SELECT s.file_rank, s.error, f.file_id, f.rounded_ids
            FROM pg_temp._fed_files AS s, LATERAL (SELECT * FROM _files WHERE path = s.path OFFSET 0) AS f
        ), verdicts AS (
            SELECT message_id, request, TRUE AS is_sure FROM found WHERE is_sure
            UNION ALL
            -- An export does not show how an id was written. Only a file that holds the tweet can clear it.
            SELECT message_id, request, FALSE
            FROM found
            LEFT JOIN _copies_of(ARRAY(SELECT message_id FROM found WHERE NOT is_sure)) USING (message_id)
            LEFT JOIN fed USING (file_id)
            WHERE NOT is_sure AND CASE
                WHEN file_id IS NOT NULL THEN error IS NOT NULL AND rounded_ids > 0
                ELSE NOT EXISTS (
                    SELECT FROM pg_temp._fed_rows AS r WHERE r.message_id = found.message_id AND r.line IS NOT NULL
                )
            END
            UNION ALL
            -- A file that was merged again meanwhile has another id, and that merge went by the lists.
            SELECT id, request, FALSE
            FROM unnest(p_searches) JOIN fed USING (file_id), unnest(suspects) AS id
            WHERE NOT EXISTS (
                SELECT FROM pg_temp._fed_rows AS r WHERE r.message_id = id AND r.file_rank = fed.file_rank
            )
        )
        -- Files that are back may show more of a user whose request is closed.
        SELECT CASE WHEN finished_at IS NULL THEN request END AS request, is_sure, array_agg(message_id) AS ids
        FROM verdicts JOIN _requests_to_forget USING (request)
        GROUP BY 1, 2
        ORDER BY is_sure DESC, 1
    LOOP
        IF v_found.is_sure THEN
            PERFORM _ban_tweets(v_found.ids, v_found.request);
        ELSE
            PERFORM _ban_on_doubt(v_found.ids, v_found.request);
        END IF;
    END LOOP;
END
$$;

-- Spares the next search these hours, which were just fed, and warns of those that nothing could be read of.
CREATE OR REPLACE FUNCTION _note_searched_hours(p_hours timestamp[], p_lost timestamp[])
RETURNS void
LANGUAGE plpgsql
AS $$
DECLARE
    v_unnoted timestamp[] := ARRAY(SELECT hour FROM _unnoted_hours WHERE hour = ANY (p_hours));
    v_unseen timestamp[] := ARRAY(
        SELECT DISTINCT s.hour
        FROM pg_temp._fed_files AS s
        JOIN _files AS f USING (path), _month_state(date_trunc('month', s.hour)::date) AS m
        WHERE s.error IS NOT NULL AND CASE
            WHEN s.error IS NOT NULL AND f.kept + f.duplicate > 0
                AND m.state <> 'detached' AND (m.state <> 'retired' OR s.hour = ANY (v_unnoted))
            THEN NOT EXISTS (SELECT FROM _export_files(ARRAY[s.hour]) WHERE is_export)
        END
        ORDER BY 1
    );
BEGIN
    IF v_unseen <> '{}' THEN
        RAISE WARNING 'forgetting: hours that have no rows, no readable files and no export: %, from %; '
            'once their files are back, forget the users again', cardinality(v_unseen), _hour_label(v_unseen[1]);
        INSERT INTO _unnoted_hours SELECT unnest(v_unseen) ON CONFLICT DO NOTHING;
    END IF;
    IF v_unnoted <> '{}' THEN
        v_unnoted := ARRAY(SELECT unnest(v_unnoted) EXCEPT SELECT _note_fed_authors());
        -- A row that is locked is being settled by a merge.
        v_unnoted := ARRAY(SELECT hour FROM _unnoted_hours WHERE hour = ANY (v_unnoted) FOR UPDATE SKIP LOCKED);
        DELETE FROM _unnoted_hours WHERE hour = ANY (v_unnoted) AND hour <> ALL (p_lost);
        UPDATE _unnoted_hours SET awaits_files = TRUE WHERE hour = ANY (v_unnoted) AND hour <> ALL (v_unseen);
    END IF;
END
$$;
