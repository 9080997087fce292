-- Like _run_hours, this only commits, around steps that never do. So it can be interrupted and resumed.
CREATE OR REPLACE PROCEDURE refresh_metrics(p_recount boolean DEFAULT FALSE)
LANGUAGE plpgsql
AS $$
BEGIN
    COMMIT;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    PERFORM @schema@._start_tracking(p_recount);
    COMMIT AND CHAIN;
    WHILE @schema@._queue_stale_hours() LOOP
        COMMIT AND CHAIN;
    END LOOP;
    WHILE @schema@._recount_next_hour() LOOP
        COMMIT AND CHAIN;
    END LOOP;
    COMMIT;
END
$$;

COMMENT ON PROCEDURE refresh_metrics IS
'Updates users, hourly_counts and place_weekly for the hours that changed, or with p_recount for all.';
GRANT EXECUTE ON PROCEDURE refresh_metrics TO geotweets_operator;
