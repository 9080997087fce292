CREATE OR REPLACE FUNCTION forget_receipt(p_request integer DEFAULT NULL)
RETURNS jsonb
LANGUAGE sql SECURITY DEFINER
SET search_path FROM CURRENT
AS $$
    SELECT receipt FROM _receipts(ARRAY[coalesce(p_request, (SELECT max(request) FROM _requests_to_forget))]);
$$;

CREATE OR REPLACE FUNCTION forget_receipt(p_name text)
RETURNS jsonb
LANGUAGE sql SECURITY DEFINER
SET search_path FROM CURRENT
AS $$
    SELECT forget_receipt(request) FROM _request_named(p_name) AS request WHERE request IS NOT NULL OR p_name IS NULL;
$$;

COMMENT ON FUNCTION forget_receipt(integer) IS
'What a request to forget found and changed, and what is left now. By default the newest.';
COMMENT ON FUNCTION forget_receipt(text) IS 'The same, by the request''s reference or ledger file.';
GRANT EXECUTE ON FUNCTION forget_receipt(integer), forget_receipt(text) TO geotweets_operator;
