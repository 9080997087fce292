-- A request to forget puts its ids on the lists at once. The stages of an erasure then take the tweets out.
-- They work from queues that outlive a crash, and every run and import ends with them.

-- Makes a request. Once that is committed, no load lets these tweets and users in.
CREATE OR REPLACE FUNCTION _ask_to_forget(p_ids bigint[], p_user_ids text[])
RETURNS integer
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
SET jit = off
AS $$
DECLARE
    v_spellings text[] := _user_spellings(p_user_ids);
    v_request _requests_to_forget;
BEGIN
    PERFORM _refuse_false_ids(p_ids);
    IF coalesce(cardinality(p_ids), 0) + cardinality(v_spellings) = 0 THEN
        RETURN NULL;
    END IF;

    PERFORM _lock_forgotten(p_alone => TRUE);
    INSERT INTO _requests_to_forget (tweet_ids, user_ids)
    VALUES (
        (SELECT count(DISTINCT id) FROM unnest(p_ids) AS id),
        (SELECT count(DISTINCT id::bigint) FROM unnest(p_user_ids) AS id)
    )
    RETURNING * INTO v_request;
    PERFORM _ban_tweets(p_ids, v_request.request);
    PERFORM _ban_users(v_spellings, v_request.request) WHERE v_spellings <> '{}';

    INSERT INTO _history (action, state, detail) VALUES ('forget', 'started', _request_label(v_request));
    RETURN v_request.request;
END
$$;
GRANT EXECUTE ON FUNCTION _ask_to_forget TO geotweets_operator;

-- Fails unless each entry can be the id of a tweet.
CREATE OR REPLACE FUNCTION _refuse_false_ids(p_ids bigint[])
RETURNS void
LANGUAGE plpgsql IMMUTABLE
AS $$
DECLARE
    v_wrong bigint := (
        SELECT min(place) FROM unnest(p_ids) WITH ORDINALITY AS given (id, place) WHERE (id > 0) IS NOT TRUE
    );
BEGIN
    IF v_wrong IS NOT NULL THEN
        RAISE 'entry % of the list is no tweet id', v_wrong
            USING ERRCODE = 'invalid_parameter_value', HINT = 'Ids are positive, and never NULL.';
    END IF;
END
$$;

-- What user_id may be for these users: the id, or the double that pandas made of it.
CREATE OR REPLACE FUNCTION _user_spellings(p_user_ids text[])
RETURNS text[]
LANGUAGE plpgsql IMMUTABLE
SET work_mem = '64MB'
AS $$
DECLARE
    v_wrong bigint := (
        SELECT min(place) FROM unnest(p_user_ids) WITH ORDINALITY AS given (id, place)
        WHERE CASE WHEN id ~ '^[0-9]{1,19}$' THEN id::numeric > 9223372036854775807 ELSE TRUE END
    );
BEGIN
    IF v_wrong IS NOT NULL THEN
        -- By its place, since the server logs errors.
        RAISE 'entry % of the list is no user id', v_wrong USING
            ERRCODE = 'invalid_parameter_value',
            HINT = 'Give the digits of user_id. A name will not do: names change hands.';
    END IF;
    RETURN ARRAY(
        SELECT spelling::text
        FROM (
            SELECT DISTINCT unnest(ARRAY[id, _rounded_id(id)]) FROM unnest(p_user_ids::bigint[]) AS id
        ) AS both_ways (spelling)
    );
END
$$;

-- It is 0 if only loads have left work, and NULL if there is none.
CREATE OR REPLACE FUNCTION _newest_open_request()
RETURNS integer
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
AS $$
DECLARE
    v_newest integer;
BEGIN
    PERFORM _lock_out_install();
    v_newest := (SELECT max(request) FROM _requests_to_forget WHERE finished_at IS NULL);
    IF v_newest IS NULL AND (EXISTS (SELECT FROM _erasures) OR EXISTS (SELECT FROM _unscrubbed_hours)) THEN
        RETURN 0;
    END IF;
    RETURN v_newest;
END
$$;
GRANT EXECUTE ON FUNCTION _newest_open_request TO geotweets_operator;

-- The first stage. What final_db shows of a user goes first, since reading every hour for the rest takes long.
CREATE OR REPLACE FUNCTION _begin_erasure(p_job _jobs)
RETURNS void
LANGUAGE sql
AS $$
    SELECT _add_stages(
        p_job.job_id,
        '{_queue_row_search, _queue_erasing, _queue_file_search, _queue_erasing, _queue_scrubbing, _close_requests}',
        jsonb_build_object('newest_request', request)
    )
    FROM _newest_open_request() AS request
    WHERE request IS NOT NULL;
$$;

-- The last stage: unless a task has left work, records the requests that were open at the start as done.
CREATE OR REPLACE FUNCTION _close_requests(p_job _jobs)
RETURNS void
LANGUAGE plpgsql
SET work_mem = '64MB'
AS $$
DECLARE
    v_newest integer := (p_job.memo -> 'newest_request')::integer;
    v_request _requests_to_forget;
    v_outcome record;
BEGIN
    PERFORM _note_problem(
        p_job.job_id, min(problem), 'Mend or remove that file. Then any run ends the work, and so does `geotweets forget`.'
    )
    FROM (
        SELECT 'forgetting is unfinished: ' || (output ->> 0) FROM _tasks
        WHERE job_id = p_job.job_id AND step IN ('_search_hours', '_scrub_hour') AND output IS NOT NULL
    ) AS unfinished (problem)
    HAVING count(*) > 0;
    IF FOUND THEN
        RETURN;
    END IF;

    FOR v_request IN
        SELECT * FROM _requests_to_forget WHERE finished_at IS NULL AND request <= v_newest ORDER BY request FOR UPDATE
    LOOP
        PERFORM _uncount_users() WHERE v_request.user_ids > 0;
        PERFORM _blank_profiles(v_request.request) WHERE v_request.tweet_ids > 0 AND (SELECT track_changes FROM settings);
        PERFORM _scrub_errors();

        INSERT INTO _holding_files
        SELECT DISTINCT v_request.request, path
        FROM (SELECT path, unnest(forgotten_ids) FROM _files) AS copies (path, id)
        WHERE id IN (SELECT unnest(ids) FROM _erasures WHERE request = v_request.request);

        WITH done AS (DELETE FROM _erasures WHERE request = v_request.request AND removed IS NOT NULL RETURNING removed)
        UPDATE _requests_to_forget
        SET removed = (SELECT coalesce(sum(removed), 0) FROM done), finished_at = clock_timestamp()
        WHERE request = v_request.request;

        v_outcome := _outcome_of_request(v_request.request);
        INSERT INTO _history (who, action, state, removed, detail)
        VALUES (v_request.who, 'forget', 'done', v_outcome.removed, _request_label(v_request));
        RAISE NOTICE 'forgetting: % is done; rows removed: %', _request_label(v_request), v_outcome.removed;
        IF v_outcome.files <> '{}' THEN
            RAISE NOTICE 'forgetting: delivered files are never altered, and these still hold the tweets: %',
                _for_client(array_to_string(v_outcome.files[:50], ', ')) || CASE
                    WHEN cardinality(v_outcome.files) > 50 THEN ', and more: see file_log, where forgotten > 0' ELSE ''
                END;
        END IF;
    END LOOP;
    -- A call that ran beside the one that closed a request may have repeated some of its portions.
    DELETE FROM _erasures
    WHERE removed IS NOT NULL AND request IN (SELECT request FROM _requests_to_forget WHERE finished_at IS NOT NULL);
END
$$;

-- The outcome of a task of an erasure. With a problem, the task has left work, and the request stays open.
CREATE OR REPLACE FUNCTION _erasure_outcome(p_task _tasks, p_news text, p_problem text DEFAULT NULL)
RETURNS _outcome
LANGUAGE sql STABLE
AS $$
    SELECT
        CASE WHEN p_problem IS NULL THEN 'done' ELSE 'refused' END::_task_state,
        format('forgetting: %s (%s)', coalesce(p_problem, p_news), p_task.progress), NULL, to_jsonb(p_problem);
$$;

-- What a request removed, and the delivered files that still hold its tweets.
CREATE OR REPLACE FUNCTION _outcome_of_request(
    p_request integer, OUT tweet_ids bigint, OUT user_ids bigint, OUT removed bigint, OUT files text[]
)
LANGUAGE sql STABLE SECURITY DEFINER
SET search_path FROM CURRENT
AS $$
    SELECT
        coalesce(sum(tweet_ids), 0), coalesce(sum(user_ids), 0), coalesce(sum(removed), 0),
        ARRAY(SELECT DISTINCT path FROM _holding_files WHERE request = p_request ORDER BY 1)
    FROM _requests_to_forget
    WHERE request = p_request;
$$;
GRANT EXECUTE ON FUNCTION _outcome_of_request TO geotweets_operator;

-- A request as readers may see it: in numbers only.
CREATE OR REPLACE FUNCTION _request_label(p_request _requests_to_forget)
RETURNS text
LANGUAGE sql STABLE
RETURN format(
    'request %s (tweet ids: %s, user ids: %s)', (p_request).request, (p_request).tweet_ids, (p_request).user_ids
);

-- A part of status: what an interrupted or running erasure has yet to do.
CREATE OR REPLACE FUNCTION _forgetting_alerts()
RETURNS TABLE (code text, message text, fix text)
LANGUAGE sql STABLE
SET search_path FROM CURRENT
AS $$
    SELECT
        'unfinished_erasure',
        format(
            'forgetting is unfinished (requests: %s, hours to search: %s, tweets to erase: %s, exports to filter: %s)',
            requests, unsearched, unerased, unscrubbed
        ),
        'The next run ends it, and so does `geotweets forget` without a list.'
    FROM (
        SELECT
            (SELECT count(*) FROM _requests_to_forget WHERE finished_at IS NULL),
            (SELECT count(*) FROM _unsearched_hours),
            (SELECT coalesce(sum(cardinality(ids)), 0) FROM _erasures WHERE removed IS NULL AND request IS NOT NULL),
            (SELECT count(DISTINCT hour) FROM _unscrubbed_hours)
    ) AS work (requests, unsearched, unerased, unscrubbed)
    WHERE requests + unscrubbed > 0;
$$;
