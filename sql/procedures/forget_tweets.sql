CREATE OR REPLACE PROCEDURE forget_tweets(
    p_ids bigint[], p_jobs integer DEFAULT NULL, p_reference text DEFAULT NULL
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
    v_request := @schema@._ask_to_forget(p_ids, NULL, p_reference);
    v_requests := @schema@._requests_of_call(v_request);
    CALL @schema@._run_job(v_job);
    PERFORM @schema@._give_receipts(v_requests);
END
$$;

COMMENT ON PROCEDURE forget_tweets IS 'Erases tweets from the archive and its exports, and keeps them out for good.';
GRANT EXECUTE ON PROCEDURE forget_tweets TO geotweets_operator;
