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

COMMENT ON FUNCTION _outcome_of_request IS
'What a request removed, and the delivered files that still hold its tweets.';
GRANT EXECUTE ON FUNCTION _outcome_of_request TO geotweets_operator;
