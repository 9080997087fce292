-- A request to forget is written to the ledger, and puts its ids on the lists at once. The stages of an erasure then
-- take the tweets out. They work from queues that outlive a crash, and every run and import ends with them.
--
-- A list may have millions of ids, so the work is done on one part at a time. The routines that hold a whole list
-- force generic plans, since each custom plan would copy it.

-- Makes a request, if there are ids. Gives the requests that the call answers for: the earlier ones that it is about
-- to finish, and its own. That is none if only loads have left work, and NULL if there is no work at all.
CREATE OR REPLACE FUNCTION _ask_to_forget(p_ids bigint[], p_user_ids text[], p_reference text DEFAULT NULL)
RETURNS integer[]
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
SET jit = off
SET plan_cache_mode = force_generic_plan
AS $$
DECLARE
    v_user_ids bigint[] := _user_numbers(p_user_ids);
    v_found jsonb;
    v_open integer[];
    v_request integer;
BEGIN
    IF length(p_reference) > 200 OR p_reference ~ '[[:cntrl:]]' THEN
        RAISE 'a reference is one line of up to 200 characters' USING ERRCODE = 'invalid_parameter_value';
    END IF;
    PERFORM _lock_out_install();
    v_found := _survey_request(p_ids, v_user_ids);
    PERFORM _lock_forgotten(p_alone => TRUE);
    PERFORM _claim_folders_and_sync_ledger();
    v_open := ARRAY(SELECT request FROM _requests_to_forget WHERE finished_at IS NULL ORDER BY request);
    IF v_found @> '{"tweet_ids": 0, "user_ids": 0}' THEN
        PERFORM _queue_returned_exports();
        RETURN CASE WHEN v_open <> '{}' OR _newest_open_request() = 0 THEN v_open END;
    END IF;

    INSERT INTO _requests_to_forget (tweet_ids, user_ids, ledger_file, asked_at, reference, facts)
    VALUES (
        (v_found -> 'tweet_ids')::bigint, (v_found -> 'user_ids')::bigint, _new_ledger_file(), clock_timestamp(),
        nullif(p_reference, ''), v_found - '{tweet_ids, user_ids, tweets, hours, files, users}'::text[]
    )
    RETURNING request INTO v_request;
    INSERT INTO _requested_ids (request, is_user, ids) SELECT v_request, FALSE, _in_parts(p_ids, p_are_users => FALSE);
    INSERT INTO _requested_ids (request, is_user, ids) SELECT v_request, TRUE, _in_parts(v_user_ids, TRUE);

    -- From here the request stands: after a cancel or a crash it is replayed.
    IF NOT _write_to_ledger(v_request) THEN
        PERFORM _claim_folders_and_sync_ledger();  -- Fails if the cause is that another archive took the ledger over.
    END IF;
    PERFORM _ban_request(v_request);
    RETURN v_open || v_request;
END
$$;
GRANT EXECUTE ON FUNCTION _ask_to_forget TO geotweets_operator;

-- A request's users, in parts, without those whom a later request names again.
CREATE OR REPLACE FUNCTION _users_in_parts(p_request integer)
RETURNS SETOF text[]
LANGUAGE sql STABLE
SET enable_hashagg = off
SET work_mem = '16MB'
AS $$
    SELECT array_agg(user_id) COLLATE "default"
    FROM (
        SELECT user_id, row_number() OVER () / 150000 FROM _forgotten_users WHERE request = p_request
    ) AS cut (user_id, part)
    GROUP BY part;
$$;

-- The request that has this number, reference or ledger file, if any. A recovery keeps only the last two.
CREATE OR REPLACE FUNCTION _request_named(p_name text)
RETURNS integer
LANGUAGE plpgsql STABLE SECURITY DEFINER
SET search_path FROM CURRENT
AS $$
DECLARE
    v_requests integer[];
    v_choices text;
BEGIN
    SELECT array_agg(request), string_agg(format('%s for request %s', ledger_file, request), ', ' ORDER BY request)
    INTO v_requests, v_choices
    FROM _requests_to_forget WHERE p_name IN (request::text, reference) OR ledger_file = split_part(p_name, '/', -1);
    IF cardinality(v_requests) > 1 THEN
        RAISE '% requests have that number or reference', cardinality(v_requests)
            USING ERRCODE = 'invalid_parameter_value', HINT = format('Name one by its ledger file: %s.', v_choices);
    END IF;
    RETURN v_requests[1];
END
$$;
GRANT EXECUTE ON FUNCTION _request_named TO geotweets_operator;

-- The newest unfinished request. Without one it is 0 if a load or an upgrade has queued erasing, and else NULL.
CREATE OR REPLACE FUNCTION _newest_open_request()
RETURNS integer
LANGUAGE sql STABLE
AS $$
    SELECT coalesce(
        (SELECT max(request) FROM _requests_to_forget WHERE finished_at IS NULL),
        (
            SELECT 0 WHERE EXISTS (TABLE _erasures) OR EXISTS (TABLE _unscrubbed_hours)
                OR EXISTS (SELECT FROM _touched_tables WHERE needs_analyze)
        )
    );
$$;

-- The first stage of an erasure. It ends the job if there is nothing to erase.
CREATE OR REPLACE FUNCTION _begin_erasure(p_job _jobs)
RETURNS void
LANGUAGE sql
AS $$
    SELECT CASE
        WHEN request IS NULL THEN _skip_stages(p_job.job_id)
        ELSE _add_to_memo(p_job.job_id, jsonb_build_object('newest_request', request))
    END
    FROM _newest_open_request() AS request;
$$;

-- The last stage: unless a task has left work, records the requests that were open at the start as done.
CREATE OR REPLACE FUNCTION _close_requests(p_job _jobs)
RETURNS void
LANGUAGE plpgsql
AS $$
DECLARE
    v_newest integer := (p_job.memo -> 'newest_request')::integer;
    v_request _requests_to_forget;
    v_closed integer[];
BEGIN
    PERFORM _note_problem(
        p_job.job_id, min(problem),
        'Mend or remove that file. Then any run ends the work, and so does `geotweets forget`.'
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
        -- Note the files of these users' tweets while _erasures still tells them. A user who was forgotten before has
        -- no tweets left to find, so the files of that earlier request count too.
        INSERT INTO _holding_files
        SELECT v_request.request, _files_with_forgotten(ids) FROM _erasures
        WHERE request = v_request.request AND v_request.user_ids > 0
        UNION
        SELECT v_request.request, _files_of_request(earlier::integer)
        FROM jsonb_array_elements(v_request.facts -> 'earlier_requests') AS earlier;

        WITH done AS (DELETE FROM _erasures WHERE request = v_request.request AND removed IS NOT NULL RETURNING removed)
        UPDATE _requests_to_forget
        SET removed = (SELECT coalesce(sum(removed), 0) FROM done), finished_at = clock_timestamp()
        WHERE request = v_request.request
        RETURNING * INTO v_request;

        INSERT INTO _history (who, action, state, removed, detail)
        VALUES (v_request.who, 'forget', 'done', v_request.removed, _request_label(v_request));
        RAISE NOTICE 'forgetting: % is done; rows removed: %',
            _for_client(_request_label(v_request)), v_request.removed;
        v_closed := v_closed || v_request.request;
    END LOOP;
    -- A run must fail if tweets remain. A call that forgets does so later, once it has shown its receipts.
    PERFORM _note_problem(p_job.job_id, problem, hint) FROM _remaining_tweets(v_closed) WHERE p_job.kind <> 'forget';
    -- Another call may still have been erasing portions of a request when that was closed.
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
        format('forgetting: %s (%s)', coalesce(p_problem, p_news), p_task.progress),
        NULL, to_jsonb(p_problem), NULL;
$$;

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
            (SELECT count(DISTINCT hour) FROM _unsearched_hours),
            (SELECT coalesce(sum(cardinality(ids)), 0) FROM _erasures WHERE removed IS NULL AND request IS NOT NULL),
            (SELECT count(DISTINCT hour) FROM _unscrubbed_hours)
    ) AS work (requests, unsearched, unerased, unscrubbed)
    WHERE requests + unscrubbed > 0;
$$;
