CREATE OR REPLACE PROCEDURE index_months_after_run()
LANGUAGE plpgsql
AS $$
BEGIN
    CALL @schema@._wait_for_scheduled_run();
    LOOP
        SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
        SET LOCAL client_min_messages = error;  -- Nobody reads pg_cron's notices.
        EXIT WHEN NOT @schema@._build_next_index();
        COMMIT;
    END LOOP;
END
$$;

COMMENT ON PROCEDURE index_months_after_run IS 'The pg_cron job of --index: waits for the load, however it ends.';
GRANT EXECUTE ON PROCEDURE index_months_after_run TO geotweets_operator;
