CREATE OR REPLACE PROCEDURE forget_users(
    p_user_ids text[], p_jobs integer DEFAULT NULL, p_reference text DEFAULT NULL
)
LANGUAGE plpgsql
AS $$
DECLARE
    v_job bigint := @schema@._open_job('forget', p_jobs);
    v_request integer;
    v_requests integer[];
BEGIN
    COMMIT;  -- Inside a transaction block, this fails before anything is done.
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    v_request := @schema@._ask_to_forget(NULL, p_user_ids, p_reference);
    v_requests := @schema@._requests_of_call(v_request);
    CALL @schema@._run_job(v_job);
    PERFORM @schema@._give_receipts(v_requests);
END
$$;

COMMENT ON PROCEDURE forget_users IS 'Erases all tweets of these users, and keeps out their later ones too.';
GRANT EXECUTE ON PROCEDURE forget_users TO geotweets_operator;
