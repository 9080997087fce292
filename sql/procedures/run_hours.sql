CREATE OR REPLACE PROCEDURE _run_hours(p_span tsrange, p_reprocess boolean, p_jobs integer)
LANGUAGE plpgsql
AS $$
DECLARE
    v_call bigint;
    v_hashing bigint;
    v_unfinished record;
BEGIN
    COMMIT;  -- Inside a transaction block, this fails before anything is done.
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    v_call := @schema@._start_run(p_span, p_reprocess, p_jobs);

    -- Files that may only have been copied are hashed first, which leaves fewer hours to merge.
    v_hashing := @schema@._start_hashing(v_call);
    IF v_hashing IS NOT NULL THEN
        CALL @schema@._share_tasks(v_hashing);
        v_call := @schema@._start_run(p_span, p_reprocess, p_jobs);
    END IF;

    CALL @schema@._share_tasks(v_call);  -- Each hour goes through promote_hour, and commits.
    IF p_reprocess THEN
        CALL @schema@._tidy_after_reprocess(v_call);
    END IF;

    v_unfinished := @schema@._finish_run(v_call);
    PERFORM @schema@._log_restored_months();
    CALL @schema@._finish_forgetting(p_jobs);
    COMMIT;
    IF v_unfinished.message IS NOT NULL THEN
        RAISE USING ERRCODE = 'GT001', MESSAGE = v_unfinished.message, HINT = v_unfinished.hint;
    END IF;
    PERFORM @schema@._report_missing_months(p_span, p_as_error => NOT p_reprocess);
END
$$;

COMMENT ON PROCEDURE _run_hours IS 'The run behind run_day, run_range and reprocess: _run_hour for each hour.';
GRANT EXECUTE ON PROCEDURE _run_hours TO geotweets_operator;
