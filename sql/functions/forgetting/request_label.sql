CREATE OR REPLACE FUNCTION _request_label(p_request _requests_to_forget)
RETURNS text
LANGUAGE sql STABLE
RETURN format(
    'request %s (tweet ids: %s, user ids: %s)', (p_request).request, (p_request).tweet_ids, (p_request).user_ids
);

COMMENT ON FUNCTION _request_label IS 'A request as readers may see it: in numbers only.';
