CREATE OR REPLACE PROCEDURE forget_tweets(p_ids bigint[], p_jobs integer DEFAULT NULL)
LANGUAGE plpgsql
AS $$
DECLARE
    v_job bigint := @schema@._open_job('forget', p_jobs);
BEGIN
    COMMIT;  -- Inside a transaction block, this fails before anything is done.
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    PERFORM @schema@._ask_to_forget(p_ids, p_user_ids => NULL);
    CALL @schema@._run_job(v_job);
END
$$;

COMMENT ON PROCEDURE forget_tweets IS 'Erases tweets from the archive and its exports, and keeps them out for good.';
GRANT EXECUTE ON PROCEDURE forget_tweets TO geotweets_operator;
