-- A procedure that commits can have no SET clause and no rights of its own. So this one only
-- commits, around steps that never do, and names the schema itself.
CREATE OR REPLACE PROCEDURE _run_hours(p_span tsrange, p_reprocess boolean)
LANGUAGE plpgsql
AS $$
DECLARE
    v_since timestamptz := pg_catalog.clock_timestamp();
    v_step record;
BEGIN
    PERFORM @schema@._start_run(p_span, p_reprocess);
    COMMIT;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    LOOP
        v_step := @schema@._run_next_hour(p_reprocess, v_since);
        EXIT WHEN NOT v_step.more;
        COMMIT AND CHAIN;
        IF v_step.is_bad THEN
            RAISE WARNING '%', v_step.news;
        ELSIF v_step.news IS NOT NULL THEN
            RAISE NOTICE '%', v_step.news;
        END IF;
    END LOOP;

    IF p_reprocess THEN
        PERFORM @schema@._remove_extras(p_span);
    END IF;
    COMMIT;
    PERFORM @schema@._finish_run();
END
$$;

COMMENT ON PROCEDURE _run_hours IS 'The loop behind run_day, run_range and reprocess: one transaction an hour.';
GRANT EXECUTE ON PROCEDURE _run_hours TO geotweets_operator;
