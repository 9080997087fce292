-- Release 0.2.0 did not record which request named an id, so its whole lists become one request for the ledger.
-- They are in force already, so that request is finished from the start.
DO $$
DECLARE
    v_ids bigint[] := ARRAY(SELECT unnest(ids) FROM _forgotten_tweets);
    v_user_ids bigint[] := ARRAY(SELECT user_id::bigint FROM _forgotten_users);
    v_request integer;
BEGIN
    INSERT INTO _requests_to_forget (
        tweet_ids, user_ids, ledger_file, asked_at, reference, has_searched_final_db, has_queued_search, finished_at
    )
    SELECT
        0, 0, _new_ledger_file(), now(), format('all that schema %s forgot before it had a ledger', current_schema()),
        TRUE, TRUE, now()
    WHERE v_ids <> '{}' OR v_user_ids <> '{}'
    RETURNING request INTO v_request;
    INSERT INTO _requested_ids (request, is_user, ids) SELECT v_request, FALSE, _in_parts(v_ids, p_are_users => FALSE);
    INSERT INTO _requested_ids (request, is_user, ids) SELECT v_request, TRUE, _in_parts(v_user_ids, TRUE);
    PERFORM _count_requested_ids(v_request);
    INSERT INTO _holding_files SELECT v_request, path FROM _files_holding_forgotten() WHERE v_request IS NOT NULL;
END
$$;
