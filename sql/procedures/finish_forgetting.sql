CREATE OR REPLACE PROCEDURE _finish_forgetting(p_jobs integer)
LANGUAGE plpgsql
AS $$
DECLARE
    v_newest integer;
    v_step name;
    v_call bigint;
    v_problem text;
BEGIN
    COMMIT;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    v_newest := @schema@._begin_forgetting();
    IF v_newest IS NULL THEN
        RETURN;
    END IF;

    FOREACH v_step IN ARRAY @schema@._stages_of_forgetting() LOOP
        v_call := @schema@._queue_forgetting(v_step, p_jobs);
        CALL @schema@._share_tasks(v_call);
        v_problem := least(v_problem, @schema@._end_stage(v_call));
        COMMIT AND CHAIN;
    END LOOP;
    IF v_newest > 0 AND @schema@._metrics_are_kept() THEN
        CALL @schema@.refresh_metrics(p_jobs => p_jobs);
        COMMIT;
        SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    END IF;

    IF v_problem IS NOT NULL THEN
        RAISE 'forgetting is unfinished: %', v_problem USING
            ERRCODE = 'GT001',
            HINT = 'Mend or remove that file. Then any run ends the work, and so does `geotweets forget`.';
    END IF;
    PERFORM @schema@._close_requests(v_newest);
    COMMIT;
END
$$;

COMMENT ON PROCEDURE _finish_forgetting IS
'Takes all that is on the lists out of the archive, wherever an earlier call stopped.';
GRANT EXECUTE ON PROCEDURE _finish_forgetting TO geotweets_operator;
