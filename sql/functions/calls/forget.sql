-- What forget_tweets, forget_users and `geotweets forget` all do. It gives the requests as _ask_to_forget does.
CREATE OR REPLACE PROCEDURE _forget(
    p_ids bigint[], p_user_ids text[], p_jobs integer, p_reference text, OUT requests integer[]
)
LANGUAGE plpgsql
AS $$
DECLARE
    v_job bigint := @schema@._open_job('forget', p_jobs);
BEGIN
    COMMIT;  -- Inside a transaction block, this fails before anything is done.
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    requests := @schema@._ask_to_forget(p_ids, p_user_ids, p_reference);
    CALL @schema@._run_job(v_job);
END
$$;
GRANT EXECUTE ON PROCEDURE _forget TO geotweets_operator;

-- A list that the command line has copied into a table of its own. The arguments of CALL may have no subquery.
CREATE OR REPLACE FUNCTION _given_ids(p_are_users boolean)
RETURNS bigint[]
LANGUAGE sql STABLE
AS $$
    SELECT ARRAY(SELECT unnest(ids) FROM pg_temp.given WHERE is_user = p_are_users);
$$;
GRANT EXECUTE ON FUNCTION _given_ids TO geotweets_operator;
