CREATE OR REPLACE PROCEDURE forget_users(p_user_ids text[], p_jobs integer DEFAULT NULL)
LANGUAGE plpgsql
AS $$
DECLARE
    v_job bigint := @schema@._open_job('forget', p_jobs);
BEGIN
    COMMIT;  -- Inside a transaction block, this fails before anything is done.
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    PERFORM @schema@._ask_to_forget(p_ids => NULL, p_user_ids => p_user_ids);
    CALL @schema@._run_job(v_job);
END
$$;

COMMENT ON PROCEDURE forget_users IS 'Erases all tweets of these users, and keeps out their later ones too.';
GRANT EXECUTE ON PROCEDURE forget_users TO geotweets_operator;
