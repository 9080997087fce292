CREATE OR REPLACE PROCEDURE _work(p_call bigint, p_seconds integer)
LANGUAGE plpgsql
AS $$
DECLARE
    v_until timestamptz := pg_catalog.clock_timestamp() + pg_catalog.make_interval(secs => p_seconds);
    v_batch record;
    v_task integer;
    v_news text;
    v_is_bad boolean;
BEGIN
    COMMIT;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    LOOP
        v_batch := @schema@._take_batch(p_call);
        COMMIT AND CHAIN;
        EXIT WHEN v_batch.tasks IS NULL;

        FOREACH v_task IN ARRAY v_batch.tasks LOOP
            BEGIN
                EXECUTE pg_catalog.format('SELECT news, is_bad FROM @schema@.%I($1, $2)', v_batch.step)
                INTO v_news, v_is_bad USING p_call, v_task;
            EXCEPTION WHEN connection_failure THEN
                ROLLBACK AND CHAIN;
                PERFORM @schema@._log_lost_worker(p_call, v_task);
                COMMIT;
                RAISE;
            END;
            COMMIT AND CHAIN;
            IF v_is_bad THEN
                RAISE WARNING '%', v_news;
                EXIT WHEN @schema@._has_stopped(p_call);
            ELSIF v_news IS NOT NULL THEN
                RAISE NOTICE '%', v_news;
            END IF;
        END LOOP;
        EXIT WHEN pg_catalog.clock_timestamp() > v_until;
    END LOOP;
END
$$;

COMMENT ON PROCEDURE _work IS 'What each connection of a call does: one task a transaction, for about this long.';
GRANT EXECUTE ON PROCEDURE _work TO geotweets_operator;
