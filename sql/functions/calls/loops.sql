-- The loops that take a job through its stages and tasks, and commit after each. jobs/protocol.sql explains them.
-- A procedure that commits cannot pin its search_path, so it names the schema of every function, operator and type.

-- Takes a job through its stages, and fails at the end if it noted a problem.
CREATE OR REPLACE PROCEDURE _run_job(p_job bigint)
LANGUAGE plpgsql
AS $$
DECLARE
    v_now pg_catalog.record;
    v_has_more boolean;
    v_hint pg_catalog.text;
BEGIN
    COMMIT;  -- Inside a transaction block, this fails before anything is done.
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    LOOP
        BEGIN
            v_now := @schema@._advance_job(p_job);
        EXCEPTION WHEN OTHERS OR query_canceled THEN
            GET STACKED DIAGNOSTICS v_hint = PG_EXCEPTION_HINT;
            CALL @schema@._commit_error(p_job, SQLSTATE, SQLERRM, v_hint);
            RAISE;
        END;
        COMMIT AND CHAIN;
        EXIT WHEN v_now.is_closed;
        CONTINUE WHEN NOT v_now.has_tasks;
        -- In rounds, because we hold a snapshot while the runners run.
        LOOP
            BEGIN
                v_has_more := @schema@._run_runners(p_job);
            EXCEPTION WHEN OTHERS OR query_canceled THEN
                GET STACKED DIAGNOSTICS v_hint = PG_EXCEPTION_HINT;
                CALL @schema@._commit_error(p_job, SQLSTATE, SQLERRM, v_hint);
                RAISE;
            END;
            EXIT WHEN NOT v_has_more;
            COMMIT AND CHAIN;
        END LOOP;
        CALL @schema@._work(p_job, p_seconds => NULL);
    END LOOP;
    COMMIT;
    IF v_now.error OPERATOR(pg_catalog.<>) '' THEN
        RAISE USING ERRCODE = 'GT001', MESSAGE = v_now.error, HINT = v_now.hint;
    END IF;
END
$$;
GRANT EXECUTE ON PROCEDURE _run_job TO geotweets_operator;

-- What each connection of a job does, for about this long.
CREATE OR REPLACE PROCEDURE _work(p_job bigint, p_seconds integer)
LANGUAGE plpgsql
AS $$
DECLARE
    v_until timestamp with time zone :=
        pg_catalog.clock_timestamp() OPERATOR(pg_catalog.+) pg_catalog.make_interval(secs => p_seconds);
    v_batch pg_catalog.record;
    v_task integer;
    v_said pg_catalog.record;
    v_hint pg_catalog.text;
BEGIN
    COMMIT;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    LOOP
        BEGIN
            v_batch := @schema@._take_batch(p_job);
        EXCEPTION WHEN OTHERS OR query_canceled THEN
            GET STACKED DIAGNOSTICS v_hint = PG_EXCEPTION_HINT;
            CALL @schema@._commit_error(p_job, SQLSTATE, SQLERRM, v_hint);
            RAISE;
        END;
        COMMIT AND CHAIN;
        EXIT WHEN v_batch.tasks IS NULL;

        FOREACH v_task IN ARRAY v_batch.tasks LOOP
            BEGIN
                IF v_batch.step OPERATOR(pg_catalog.=) '_import_task' THEN
                    PERFORM @schema@._stage_old_rows(p_job, v_task);  -- It needs the caller's rights.
                END IF;
                v_said := @schema@._do_task(p_job, v_task);
            EXCEPTION WHEN connection_failure THEN
                ROLLBACK AND CHAIN;
                PERFORM @schema@._log_lost_worker(p_job, v_task);
                COMMIT;
                CALL @schema@._commit_error(p_job, SQLSTATE, SQLERRM, NULL);
                RAISE;
            WHEN OTHERS OR query_canceled THEN
                GET STACKED DIAGNOSTICS v_hint = PG_EXCEPTION_HINT;
                CALL @schema@._commit_error(p_job, SQLSTATE, SQLERRM, v_hint);
                RAISE;
            END;
            COMMIT AND CHAIN;
            IF v_said.warning IS NOT NULL THEN
                RAISE WARNING '%', v_said.warning;
            ELSIF v_said.notice IS NOT NULL THEN
                RAISE NOTICE '%', v_said.notice;
            END IF;
            EXIT WHEN v_said.must_stop;
        END LOOP;
        EXIT WHEN pg_catalog.clock_timestamp() OPERATOR(pg_catalog.>) v_until;
    END LOOP;
END
$$;
GRANT EXECUTE ON PROCEDURE _work TO geotweets_operator;

-- For the functions verify and preview_reprocess: does a whole job, and gives its findings. It cannot use _work,
-- since a function may not commit.
CREATE OR REPLACE FUNCTION _audit_alone(p_kind text, p_span tsrange, p_arguments jsonb DEFAULT '{}')
RETURNS SETOF record
LANGUAGE plpgsql
SET jit = off
SET work_mem = '64MB'
AS $$
DECLARE
    v_job _jobs := _own_job(_open_job(p_kind, 1, p_span, p_arguments));
    v_tasks integer[];
    v_task integer;
    v_notice text;
BEGIN
    PERFORM _queue_audit(v_job);
    LOOP
        v_tasks := (_take_batch(v_job.job_id)).tasks;
        EXIT WHEN v_tasks IS NULL;
        FOREACH v_task IN ARRAY v_tasks LOOP
            v_notice := (_do_task(v_job.job_id, v_task)).notice;
            CONTINUE WHEN v_notice IS NULL;
            RAISE NOTICE '%', v_notice;
        END LOOP;
    END LOOP;
    RETURN QUERY EXECUTE format('SELECT * FROM %I($1)', '_' || p_kind || '_findings') USING v_job;
    PERFORM _close_job();
END
$$;
