CREATE OR REPLACE FUNCTION _close_requests(p_newest integer)
RETURNS void
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
SET jit = off
SET work_mem = '64MB'
AS $$
DECLARE
    v_request _requests_to_forget;
    v_outcome record;
BEGIN
    PERFORM _lock_out_install();
    FOR v_request IN
        SELECT * FROM _requests_to_forget WHERE finished_at IS NULL AND request <= p_newest ORDER BY request FOR UPDATE
    LOOP
        IF v_request.stages_done < cardinality(_stages_of_forgetting()) THEN
            RAISE 'forgetting is unfinished: % has work left', _request_label(v_request)
                USING ERRCODE = 'GT001', HINT = 'Any run ends the work, and so does `geotweets forget`.';
        END IF;
        PERFORM _uncount_users() WHERE v_request.user_ids > 0;
        PERFORM _blank_profiles(v_request.request) WHERE v_request.tweet_ids > 0 AND _metrics_are_kept();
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

COMMENT ON FUNCTION _close_requests IS 'The last step of forgetting: records the requests up to this one as done.';
GRANT EXECUTE ON FUNCTION _close_requests TO geotweets_operator;
