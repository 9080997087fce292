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
    PERFORM _list_tweets(p_ids, v_request.request);
    PERFORM _list_users(v_spellings, v_request.request) WHERE v_spellings <> '{}';

    INSERT INTO _history (action, state, detail) VALUES ('forget', 'started', _request_label(v_request));
    RETURN v_request.request;
END
$$;

COMMENT ON FUNCTION _ask_to_forget IS
'A step of forgetting: once it is committed, no load lets these tweets and users in.';
GRANT EXECUTE ON FUNCTION _ask_to_forget TO geotweets_operator;
