CREATE OR REPLACE FUNCTION _search_partition(p_call bigint, p_task integer, OUT news text, OUT is_bad boolean)
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
SET jit = off
AS $$
DECLARE
    v_range jsonb := (_own_task(p_call, p_task, '_search_partition')).input;
    v_lowest bigint := (v_range -> 'lowest')::bigint;
    v_request integer;
    v_ids bigint[];
BEGIN
    FOR v_request IN SELECT request FROM _requests_to_forget WHERE stages_done = 0 AND user_ids > 0 LOOP
        v_ids := _tweets_of_users(
            ARRAY(SELECT user_id FROM _forgotten_users WHERE request = v_request),
            v_lowest, (v_range -> 'highest')::bigint
        );
        PERFORM _lock_forgotten();
        PERFORM _list_tweets(v_ids, v_request);
    END LOOP;
    news := _task_news(p_call, p_task, 'searched final_db for ' || to_char(id_time(v_lowest), 'YYYY-MM'));
    is_bad := FALSE;
END
$$;

COMMENT ON FUNCTION _search_partition IS
'A task of forgetting: lists the tweets that one month has from the new users.';
GRANT EXECUTE ON FUNCTION _search_partition TO geotweets_operator;
