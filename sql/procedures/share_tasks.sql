-- A procedure that commits can have no SET clause and no rights of its own. So those that commit are
-- only loops around steps that never do, and they name the schema themselves.
CREATE OR REPLACE PROCEDURE _share_tasks(p_call bigint)
LANGUAGE plpgsql
AS $$
DECLARE
    v_stop record;
BEGIN
    COMMIT;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    -- In rounds, because we hold a snapshot while the workers run.
    WHILE @schema@._run_workers(p_call) LOOP
        COMMIT AND CHAIN;
    END LOOP;
    CALL @schema@._work(p_call, p_seconds => NULL);

    v_stop := @schema@._close_if_stopped(p_call);
    IF v_stop.message IS NOT NULL THEN
        COMMIT;
        RAISE USING ERRCODE = 'GT001', MESSAGE = v_stop.message, HINT = v_stop.hint;
    END IF;
END
$$;

COMMENT ON PROCEDURE _share_tasks IS
'Gets every task of a call done, on as many connections as it may use. Fails if the call had to stop.';
GRANT EXECUTE ON PROCEDURE _share_tasks TO geotweets_operator;
