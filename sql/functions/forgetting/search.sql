-- The stages that find the tweets of newly forgotten users: first in final_db, and then in the delivered files.

CREATE OR REPLACE FUNCTION _queue_row_search(p_job _jobs)
RETURNS void
LANGUAGE plpgsql
AS $$
BEGIN
    IF EXISTS (SELECT FROM _requests_to_forget WHERE user_ids > 0 AND NOT has_searched_final_db) THEN
        -- Nothing may be left that names the users of a lost month, so a copy of it counts as outdated.
        PERFORM _stamp_months(array_agg(first_id_at(month)))
        FROM missing_months() WHERE state IN ('dropped', 'emptied');
        PERFORM _add_tasks(p_job.job_id, '_search_partition', ARRAY(
            SELECT ROW(
                NULL, NULL, jsonb_build_array(lower(ids), coalesce(upper(ids) - 1, 9223372036854775807)), NULL
            )::_new_task
            FROM (
                SELECT ids FROM _partitions()
                UNION
                SELECT int8range(lowest, highest, '[]') FROM missing_months(), _month_ids(month) WHERE state = 'detached'
            ) AS months
            ORDER BY ids
        ));
    END IF;
END
$$;

-- A step: lists the tweets that one month has from the new users.
CREATE OR REPLACE FUNCTION _search_partition(p_task _tasks)
RETURNS _outcome
LANGUAGE plpgsql
AS $$
DECLARE
    v_lowest bigint := (p_task.input -> 0)::bigint;
    v_request integer;
    v_ids bigint[];
BEGIN
    FOR v_request IN SELECT request FROM _requests_to_forget WHERE user_ids > 0 AND NOT has_searched_final_db LOOP
        v_ids := _tweets_of_users(
            ARRAY(SELECT user_id FROM _forgotten_users WHERE request = v_request), v_lowest, (p_task.input -> 1)::bigint
        );
        PERFORM _lock_forgotten();
        PERFORM _ban_tweets(v_ids, v_request);
    END LOOP;
    RETURN _erasure_outcome(p_task, 'searched final_db for ' || to_char(id_time(v_lowest), 'YYYY-MM'));
END
$$;

-- The tweets in a range of ids that the database has from these users.
CREATE OR REPLACE FUNCTION _tweets_of_users(p_spellings text[], p_lowest bigint, p_highest bigint)
RETURNS bigint[]
LANGUAGE plpgsql STABLE
SET jit = off
SET plan_cache_mode = force_custom_plan
AS $$
DECLARE
    v_spellings text[] := p_spellings;
    v_ids bigint[];
    v_detached name;
BEGIN
    -- An import keeps user_id as its table had it, which may be as pandas prints a double.
    IF EXISTS (SELECT FROM _imports) THEN
        v_spellings := v_spellings || ARRAY(
            SELECT unnest(ARRAY[id || '.0', id::float8::text]) FROM unnest(p_spellings) AS id
        );
    END IF;
    SELECT array_agg(message_id) INTO v_ids
    FROM final_db
    WHERE message_id BETWEEN p_lowest AND p_highest AND user_id = ANY (v_spellings);
    -- No file would tell of a row that was imported into a partition which is now detached.
    FOR v_detached IN
        SELECT _partition_name(month) FROM missing_months(id_time(p_lowest)::date, id_time(p_highest)::date)
        WHERE state = 'detached'
    LOOP
        EXECUTE format('SELECT $1 || ARRAY(SELECT message_id FROM %I WHERE user_id = ANY ($2))', v_detached)
        INTO v_ids USING v_ids, v_spellings;
    END LOOP;
    RETURN v_ids || ARRAY(
        SELECT message_id FROM _displaced_imports
        WHERE message_id BETWEEN p_lowest AND p_highest AND user_id = ANY (v_spellings)
    );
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

    UPDATE _requests_to_forget SET has_queued_search = TRUE WHERE user_ids > 0 AND NOT has_queued_search;
    IF FOUND THEN
        INSERT INTO _unsearched_hours
        SELECT hour FROM _files WHERE hour IS NOT NULL UNION SELECT unnest(v_doubtful)
        ON CONFLICT DO NOTHING;
    END IF;

    -- Small hours share one start of the feeder.
    PERFORM _add_tasks(p_job.job_id, '_search_hours', ARRAY(
        SELECT ROW(
            NULL, NULL, jsonb_agg(jsonb_build_object('hour', hour, 'is_doubtful', hour IN (SELECT unnest(v_doubtful)))), NULL
        )::_new_task
        FROM (
            SELECT hour, floor(sum(1000 + coalesce(sum(f.read), 0)) OVER (ORDER BY hour) / 200000) AS portion
            FROM _unsearched_hours LEFT JOIN _files AS f USING (hour)
            GROUP BY hour
        ) AS weighed
        GROUP BY portion
        ORDER BY portion
    ));
END
$$;

-- A step: reads some hours, and lists their tweets by the new users.
CREATE OR REPLACE FUNCTION _search_hours(p_task _tasks)
RETURNS _outcome
LANGUAGE plpgsql
SET work_mem = '64MB'
AS $$
DECLARE
    v_hours timestamp[];
    v_hour timestamp;
    v_problem text;
    v_unseen text;
BEGIN
    PERFORM _lock_forgotten();
    -- Another call may be on the same hours. Then we wait, and find them done.
    v_hours := ARRAY(
        SELECT hour FROM _unsearched_hours
        WHERE hour IN (SELECT i.hour FROM jsonb_to_recordset(p_task.input) AS i (hour timestamp))
        ORDER BY hour
        FOR UPDATE
    );
    IF v_hours = '{}' THEN
        RETURN NULL;
    END IF;

    -- A copy that lost is only in its file, and may name a user where the winner names another, or none.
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

    -- The files speak for the export, unless they are gone or changed.
    FOR v_hour IN
        SELECT i.hour FROM jsonb_to_recordset(p_task.input) AS i (hour timestamp, is_doubtful boolean) WHERE i.is_doubtful
        UNION
        SELECT s.hour FROM pg_temp._fed_files AS s JOIN _files AS f USING (path)
        WHERE s.error IS NOT NULL OR NOT _is_same_version((s.size, s.mtime_ns, s.checksum), (f.size, f.mtime_ns, f.checksum))
    LOOP
        BEGIN
            PERFORM _feed_exports(v_hour);
        EXCEPTION WHEN SQLSTATE 'GT004' THEN
            v_hours := array_remove(v_hours, v_hour);
            v_problem := SQLERRM;
        END;
    END LOOP;
    v_unseen := _unseen_hours();

    PERFORM _ban_tweets(array_agg(message_id), request)
    FROM _fed_by_forgotten_users(p_only_staged => FALSE) JOIN _requests_to_forget USING (request)
    WHERE finished_at IS NULL
    GROUP BY request;
    PERFORM _clear_staging();

    DELETE FROM _unsearched_hours WHERE hour = ANY (v_hours);
    IF v_unseen IS NOT NULL THEN
        RAISE WARNING 'forgetting: %', v_unseen;
    END IF;
    RETURN _erasure_outcome(p_task, 'searched the files from ' || _hour_label(v_hours[1]), v_problem);
END
$$;

-- Words a warning if fed hours are retired and have neither readable files nor an export. Nothing stored names
-- the users of such an hour. Only its ids remain, by which subset finds the records.
CREATE OR REPLACE FUNCTION _unseen_hours()
RETURNS text
LANGUAGE sql
AS $$
    SELECT format(
        'retired hours that have neither readable files nor an export: %s, from %s; '
        'once their files are back, forget the users again', count(DISTINCT s.hour), _hour_label(min(s.hour))
    )
    FROM pg_temp._fed_files AS s JOIN _files AS f USING (path)
    WHERE CASE
        WHEN s.error IS NOT NULL AND f.kept + f.duplicate > 0
            AND date_trunc('month', s.hour) IN (SELECT month FROM _retired_months)
        THEN NOT EXISTS (SELECT FROM _export_files(ARRAY[s.hour]) WHERE is_export)
    END
    HAVING count(*) > 0;
$$;
