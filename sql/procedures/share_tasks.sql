-- A procedure that commits can have no SET clause and no rights of its own. So those that commit are
-- only loops around steps that never do, and they name the schema themselves.
CREATE OR REPLACE PROCEDURE _share_tasks(p_call bigint)
LANGUAGE plpgsql
AS $$
BEGIN
    COMMIT;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    -- In rounds, because we hold a snapshot while the workers run.
    WHILE @schema@._run_workers(p_call) LOOP
        COMMIT AND CHAIN;
    END LOOP;
    CALL @schema@._work(p_call, p_seconds => NULL);
END
$$;

COMMENT ON PROCEDURE _share_tasks IS 'Gets every task of a call done, on as many connections as it may use.';
GRANT EXECUTE ON PROCEDURE _share_tasks TO geotweets_operator;
