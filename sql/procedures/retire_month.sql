CREATE OR REPLACE PROCEDURE retire_month(p_month date, p_jobs integer DEFAULT NULL)
LANGUAGE plpgsql
AS $$
DECLARE
    v_call bigint;
    v_round integer := 0;
BEGIN
    COMMIT;  -- Inside a transaction block, this fails before anything is done.
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    v_call := @schema@._start_retirement(p_month, p_jobs);
    WHILE v_call IS NOT NULL LOOP
        CALL @schema@._share_tasks(v_call);
        v_round := v_round + 1;
        EXIT WHEN @schema@._drop_checked_month(v_call, v_round);
    END LOOP;
    COMMIT;
END
$$;

COMMENT ON PROCEDURE retire_month IS
'Drops the partition of a month, once its files have given every row again. Exports, logs and metrics stay.';
GRANT EXECUTE ON PROCEDURE retire_month TO geotweets_operator;
