CREATE OR REPLACE PROCEDURE restore_month(p_month date, p_jobs integer DEFAULT NULL)
LANGUAGE plpgsql
AS $$
DECLARE
    v_spans tsrange[];
    v_span tsrange;
BEGIN
    COMMIT;  -- Inside a transaction block, this fails before anything is done.
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    v_spans := @schema@._reopen_month(p_month, p_jobs);
    FOREACH v_span IN ARRAY v_spans LOOP
        CALL @schema@._run_hours(v_span, p_reprocess => FALSE, p_jobs => p_jobs);
    END LOOP;
    COMMIT;
END
$$;

COMMENT ON PROCEDURE restore_month IS
'Loads a month again that was retired, or dropped or emptied by hand. If it is stopped, call it again.';
GRANT EXECUTE ON PROCEDURE restore_month TO geotweets_operator;
