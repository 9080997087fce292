-- The stages that take what is forgotten out of the exports, the rejects, the metrics and the errors.

CREATE OR REPLACE FUNCTION _queue_scrubbing(p_job _jobs)
RETURNS void
LANGUAGE plpgsql
SET work_mem = '64MB'
AS $$
DECLARE
    v_is_asked boolean := EXISTS (SELECT FROM _requests_to_forget WHERE finished_at IS NULL);
    v_doubtful timestamp[];
BEGIN
    -- Every task reads the job's memo, so the listing leaves it.
    PERFORM _add_stages(p_job.job_id, '{_queue_analyzing}', '{"doubtful": null, "listed_after": null}');
    IF NOT v_is_asked AND NOT EXISTS (SELECT FROM _unscrubbed_hours) THEN
        RETURN;
    END IF;
    PERFORM _queue_rejects(part::bigint[])
    FROM _requests_to_forget, _users_in_parts(request) AS part WHERE finished_at IS NULL AND user_ids > 0;
    PERFORM _lock_forgotten(p_alone => TRUE);  -- No export is renamed while we list them.
    -- The listing that a search for users has made still holds, unless an hour was merged since.
    IF (p_job.memo ->> 'listed_after')::bigint = (SELECT max(entry) FROM _history) THEN
        PERFORM _require_export_folder();
        v_doubtful := ARRAY(SELECT jsonb_array_elements_text(p_job.memo -> 'doubtful')::timestamp);
    ELSE
        v_doubtful := ARRAY(SELECT _doubtful_exports());
    END IF;

    PERFORM _add_tasks(p_job.job_id, '_scrub_hour', ARRAY(
        SELECT ROW(NULL, hour, to_jsonb(hour IN (SELECT unnest(v_doubtful))), NULL)::_new_task
        FROM (SELECT hour FROM _unscrubbed_hours UNION SELECT unnest(v_doubtful) WHERE v_is_asked) AS due
        ORDER BY hour
    ));
    IF v_is_asked THEN
        PERFORM _add_stages(p_job.job_id, '{_scrub_remains}');
        PERFORM _add_stages(p_job.job_id, '{_queue_recount, _finish_recount}') FROM settings WHERE track_changes;
    END IF;
END
$$;

-- The hours with a file in the output folder that must be read to know its tweets.
CREATE OR REPLACE FUNCTION _doubtful_exports()
RETURNS SETOF timestamp
LANGUAGE plpgsql
AS $$
BEGIN
    PERFORM _require_export_folder();

    RETURN QUERY
    SELECT DISTINCT e.hour
    FROM _export_files() AS e
    LEFT JOIN _hours AS h USING (hour)
    -- Only an export that the last merge wrote is sure to hold nothing but what the provenance says.
    WHERE (e.is_export AND CASE
        -- Once it is filtered, only that version: an older one has come back from a backup.
        WHEN upper(h.filtered_during) > h.merged_at THEN e.written_at <@ h.filtered_during
        ELSE e.written_at BETWEEN h.merged_at - make_interval(secs => h.seconds + 0.1) AND h.merged_at
    END) IS NOT TRUE;
END
$$;

-- A step: takes what is forgotten out of an hour's rejects and exports.
CREATE OR REPLACE FUNCTION _scrub_hour(p_task _tasks, OUT outcome _outcome)
LANGUAGE plpgsql
SET work_mem = '64MB'
AS $$
DECLARE
    v_is_doubtful boolean := p_task.input::boolean;
    v_ids bigint[];
    v_started timestamptz;
    v_rewritten bigint;
BEGIN
    PERFORM _lock_hour(p_task.hour);
    PERFORM _scrub_rejects(p_task.hour);

    BEGIN
        WITH taken AS (DELETE FROM _unscrubbed_hours WHERE hour = p_task.hour RETURNING ids)
        SELECT ARRAY(SELECT unnest(ids) FROM taken) INTO v_ids;
        IF v_is_doubtful THEN
            PERFORM _clear_staging();
            PERFORM _feed_exports(p_task.hour);
            v_ids := _banned_among(ARRAY(SELECT message_id FROM pg_temp._fed_rows));
            TRUNCATE pg_temp._fed_rows;
        ELSIF v_ids = '{}' THEN
            RETURN;
        END IF;

        v_started := clock_timestamp();
        PERFORM _filter_exports(p_task.hour, v_ids);
        UPDATE _hours SET filtered_during = tstzrange(v_started, greatest(v_started, clock_timestamp()))
        WHERE hour = p_task.hour AND NOT v_is_doubtful;

        SELECT count(*) INTO v_rewritten FROM _export_files(ARRAY[p_task.hour]) WHERE written_at >= v_started;
        UPDATE _requests_to_forget SET rewritten_exports = rewritten_exports + v_rewritten
        WHERE request IN (SELECT request FROM _requests_to_forget WHERE finished_at IS NULL ORDER BY 1 FOR UPDATE);
        outcome := _erasure_outcome(p_task, format('the exports of %s are clean', _hour_label(p_task.hour)));
    EXCEPTION WHEN SQLSTATE 'GT004' THEN
        -- One file that cannot be rewritten must not keep the tweets in all the others.
        outcome := _erasure_outcome(p_task, NULL, p_problem => SQLERRM);
    END;
END
$$;

-- Adds to _fed_rows the id and the user of each row in an hour's exports.
CREATE OR REPLACE FUNCTION _feed_exports(p_hour timestamp)
RETURNS void
LANGUAGE sql
AS $$
    SELECT _copy(
        'pg_temp._fed_rows (message_id, user_id) FROM', _program('exported_ids', _export_path(p_hour, '')),
        '(FORMAT csv, ENCODING UTF8)', 'read an export'
    );
$$;

-- Rewrites those of an hour's files in the output folder that hold these tweets.
CREATE OR REPLACE FUNCTION _filter_exports(p_hour timestamp, p_ids bigint[])
RETURNS void
LANGUAGE plpgsql
AS $$
BEGIN
    -- The ids go by a table and a pipe. A statement could reach the server's log, and a command `ps`.
    INSERT INTO pg_temp._program_output (line) SELECT unnest(p_ids);
    PERFORM _copy(
        'pg_temp._program_output (line) TO', _program('filter_exports', _export_path(p_hour, '')), '',
        'filter an export'
    );
    DELETE FROM pg_temp._program_output;
EXCEPTION WHEN external_routine_exception OR internal_error THEN
    RAISE 'cannot filter the export of %: it cannot be replaced, or the program was stopped', _hour_label(p_hour)
        USING ERRCODE = 'GT004';
END
$$;

-- A stage, after the metrics are refreshed: takes out what that has left in them, and what errors quote.
CREATE OR REPLACE FUNCTION _scrub_remains(p_job _jobs)
RETURNS void
LANGUAGE plpgsql
SET work_mem = '64MB'
AS $$
DECLARE
    v_request _requests_to_forget;
BEGIN
    FOR v_request IN
        SELECT * FROM _requests_to_forget
        WHERE finished_at IS NULL AND request <= (p_job.memo -> 'newest_request')::integer
        ORDER BY request
    LOOP
        PERFORM _uncount_users(part) FROM _users_in_parts(v_request.request) AS part;
        PERFORM _blank_profiles(v_request.request) FROM settings WHERE track_changes;
        IF v_request.erased_on_doubt > 0 THEN
            RAISE NOTICE 'forgetting: tweets erased on doubt: %; their user id may be a listed one, rounded or named '
                'by another copy, and no delivered file could tell', v_request.erased_on_doubt;
        END IF;
    END LOOP;
    PERFORM _scrub_errors();
END
$$;

-- Takes out of the metrics the users that a refresh leaves, as their months are not in final_db.
CREATE OR REPLACE FUNCTION _uncount_users(p_user_ids text[])
RETURNS void
LANGUAGE plpgsql
SET plan_cache_mode = force_custom_plan
AS $$
DECLARE
    v_left text[];
    v_spans tsmultirange;
    v_span tsrange;
BEGIN
    PERFORM _lock_metrics();
    WITH gone AS (DELETE FROM users WHERE user_id = ANY (p_user_ids) RETURNING *)
    SELECT array_agg(user_id), range_agg(tsrange(
        coalesce(date_trunc('hour', first_seen), '-infinity'), coalesce(last_seen, 'infinity'), '[]'
    ))
    INTO v_left, v_spans FROM gone;

    DELETE FROM _unsettled_users WHERE user_id = ANY (v_left);
    FOR v_span IN SELECT unnest(v_spans) LOOP
        UPDATE _counted_users AS c SET (user_ids, tweets) = (
            SELECT coalesce(array_agg(id), '{}'), coalesce(array_agg(n), '{}')
            FROM unnest(c.user_ids, c.tweets) AS counted (id, n)
            WHERE id <> ALL (v_left)
        )
        WHERE hour BETWEEN lower(v_span) AND upper(v_span)
            AND EXISTS (SELECT FROM unnest(c.user_ids) AS id WHERE id = ANY (v_left));
    END LOOP;
END
$$;

-- Empties the profiles that came from a request's tweets, where a refresh cannot since final_db lacks the month.
CREATE OR REPLACE FUNCTION _blank_profiles(p_request integer)
RETURNS void
LANGUAGE plpgsql
SET plan_cache_mode = force_custom_plan
AS $$
DECLARE
    v_slack constant interval := interval '1 minute';  -- How far a tweet's time may be from that of its id.
    v_hour timestamp;
    v_ids bigint[];
    v_is_retired boolean;
    v_profiles users[];
BEGIN
    PERFORM _lock_metrics();
    FOR v_hour, v_ids, v_is_retired IN
        SELECT date_trunc('hour', id_time(id) + shift), array_agg(DISTINCT id), bool_and(state = 'retired')
        FROM (
            SELECT date_trunc('month', id_time(id))::date, array_agg(id)
            FROM (SELECT unnest(ids) FROM _erasures WHERE request = p_request) AS erased (id)
            GROUP BY 1
        ) AS by_month (month, ids), _month_state(month), unnest(ids) AS id, unnest(ARRAY[-v_slack, v_slack]) AS shift
        -- A retired hour that is no longer stale was counted again from its files.
        WHERE state IS NOT NULL
            AND (state <> 'retired' OR date_trunc('hour', id_time(id)) IN (SELECT hour FROM _stale_hours))
        GROUP BY 1
    LOOP
        v_profiles := ARRAY(
            SELECT u FROM users AS u
            WHERE user_id = ANY (ARRAY(SELECT unnest(user_ids) FROM _counted_users WHERE hour = v_hour))
                AND date_trunc('hour', last_seen) = v_hour
        );
        CONTINUE WHEN cardinality(v_profiles) = 0;
        PERFORM _clear_staging();
        BEGIN
            PERFORM _feed_exports(v_hour) WHERE NOT v_is_retired;
        EXCEPTION WHEN SQLSTATE 'GT004' THEN
            NULL;  -- A damaged export spares nobody.
        END;

        UPDATE users
        SET (user_name, user_location, followers, friends, user_favorites, status, user_lang)
            = (NULL, NULL, NULL, NULL, NULL, NULL, NULL)
        WHERE user_id = ANY (ARRAY(
            SELECT u.user_id
            FROM unnest(v_profiles) AS u
            LEFT JOIN (
                SELECT message_id, user_id FROM pg_temp._fed_rows
                UNION ALL
                SELECT message_id, user_id
                FROM _tweets_naming(
                    ARRAY(SELECT user_id::text COLLATE "default" FROM unnest(v_profiles)),
                    first_id_at(v_hour - v_slack), first_id_at(v_hour + interval '1 hour' + v_slack)
                )
                WHERE origin IN ('stored', 'retired')
            ) AS t ON t.user_id = u.user_id
                AND id_time(t.message_id) BETWEEN u.last_seen - v_slack AND u.last_seen + v_slack
            GROUP BY u.user_id, u.last_seen
            -- The notes on a retired month still have the erased tweet. Elsewhere only its second tells whose it
            -- was, and so everyone is spared who has a row or an exported tweet in that second.
            HAVING max(t.message_id) IN (SELECT unnest(v_ids))
                OR date_trunc('second', u.last_seen) IN (SELECT date_trunc('second', id_time(unnest(v_ids))))
                AND bool_or(date_trunc('second', id_time(t.message_id)) = date_trunc('second', u.last_seen)) IS NOT TRUE
        ));
    END LOOP;
END
$$;

-- Takes what they quote out of all errors: the record behind a value is not stored, so nobody can tell whose it was.
CREATE OR REPLACE FUNCTION _scrub_errors()
RETURNS void
LANGUAGE plpgsql
AS $$
BEGIN
    PERFORM _note_quoting_tables(
        '{_history, _hours}', array_agg(jsonb_build_object('detail', detail, 'error', detail))
    )
    FROM _history WHERE without_values IS NOT NULL;

    -- A cancelled run keeps its outcomes while its connection lasts. One that is ending has them locked.
    UPDATE _tasks AS t SET problem = _hour_news(h.hour, h.state, h.without_values)
    FROM _history AS h
    WHERE h.without_values IS NOT NULL AND h.hour = t.hour AND t.problem = _hour_news(h.hour, h.state, h.detail)
        AND (job_id, task) IN (SELECT job_id, task FROM _tasks WHERE problem IS NOT NULL FOR UPDATE SKIP LOCKED);
    UPDATE _history SET detail = without_values, without_values = NULL WHERE without_values IS NOT NULL;
    UPDATE _hours SET error = without_values, without_values = NULL
    WHERE hour = ANY (ARRAY(SELECT hour FROM _hours WHERE without_values IS NOT NULL ORDER BY hour FOR UPDATE));
END
$$;
