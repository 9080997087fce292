-- Like _run_hours, this only commits, around steps that never do. So it can be interrupted and resumed.
CREATE OR REPLACE PROCEDURE refresh_metrics(p_recount boolean DEFAULT FALSE, p_jobs integer DEFAULT NULL)
LANGUAGE plpgsql
AS $$
DECLARE
    v_call bigint;
BEGIN
    COMMIT;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    PERFORM @schema@._start_tracking(p_recount);
    LOOP
        COMMIT AND CHAIN;
        v_call := @schema@._start_recount(p_jobs);
        CALL @schema@._share_tasks(v_call);
        EXIT WHEN @schema@._finish_recount(v_call);
    END LOOP;
    COMMIT;
END
$$;

COMMENT ON PROCEDURE refresh_metrics IS
'Updates users, hourly_counts and place_weekly for the hours that changed, or with p_recount for all.';
GRANT EXECUTE ON PROCEDURE refresh_metrics TO geotweets_operator;
