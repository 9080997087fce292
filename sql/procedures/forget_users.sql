CREATE OR REPLACE PROCEDURE forget_users(
    p_user_ids text[], p_jobs integer DEFAULT NULL, p_reference text DEFAULT NULL
)
LANGUAGE plpgsql
AS $$
DECLARE
    v_requests integer[];
BEGIN
    CALL @schema@._forget(NULL, p_user_ids, p_jobs, p_reference, v_requests);
    PERFORM @schema@._give_receipts(v_requests);
END
$$;

COMMENT ON PROCEDURE forget_users IS 'Erases all tweets of these users, and keeps out their later ones too.';
GRANT EXECUTE ON PROCEDURE forget_users TO geotweets_operator;
