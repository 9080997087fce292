CREATE OR REPLACE PROCEDURE forget_tweets(
    p_ids bigint[], p_jobs integer DEFAULT NULL, p_reference text DEFAULT NULL
)
LANGUAGE plpgsql
AS $$
DECLARE
    v_requests integer[];
BEGIN
    CALL @schema@._forget(p_ids, NULL, p_jobs, p_reference, v_requests);
    PERFORM @schema@._give_receipts(v_requests);
END
$$;

COMMENT ON PROCEDURE forget_tweets IS 'Erases tweets from the archive and its exports, and keeps them out for good.';
GRANT EXECUTE ON PROCEDURE forget_tweets TO geotweets_operator;
