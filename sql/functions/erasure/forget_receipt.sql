CREATE OR REPLACE FUNCTION forget_receipt(p_request integer DEFAULT NULL)
RETURNS jsonb
LANGUAGE sql STABLE SECURITY DEFINER
SET search_path FROM CURRENT
AS $$
    SELECT facts - '{rounded_ids, rounded_user_ids}'::text[] || jsonb_build_object(
        'request', request, 'reference', reference, 'who', who, 'asked_at', asked_at, 'finished_at', finished_at,
        'is_replay', is_replay, 'tweet_ids', tweet_ids, 'user_ids', user_ids, 'removed', removed,
        'rewritten_exports', rewritten_exports, 'erased_on_doubt', erased_on_doubt,
        'files', ARRAY(SELECT DISTINCT path FROM _holding_files AS h WHERE h.request = r.request ORDER BY 1)
    )
    FROM _requests_to_forget AS r
    WHERE request = coalesce(p_request, (SELECT max(request) FROM _requests_to_forget));
$$;

COMMENT ON FUNCTION forget_receipt IS 'What a request to forget found, changed and left. By default the newest.';
GRANT EXECUTE ON FUNCTION forget_receipt TO geotweets_operator;
