-- Locking all of final_db. Others queue behind whoever waits for such a lock, so we wait only for a moment at a time.

-- For a stage. If the result is false, it must return: it comes again after a pause, or the job gives up here.
CREATE OR REPLACE FUNCTION _await_final_db(p_job _jobs, p_mode text, p_partition regclass DEFAULT NULL)
RETURNS boolean
LANGUAGE plpgsql
AS $$
DECLARE
    v_patience interval := coalesce(nullif(current_setting('lock_timeout'), '0'), '5 minutes')::interval;
    v_since timestamptz := coalesce(to_timestamp((p_job.memo ->> 'waiting_since')::float8), clock_timestamp());
    v_obstacle text := (_try_final_db(p_mode, p_partition)).obstacle;
BEGIN
    IF v_obstacle IS NULL THEN
        UPDATE _jobs SET memo = memo - '{waiting_since, obstacle}'::text[] WHERE job_id = p_job.job_id;
        RETURN TRUE;
    ELSIF clock_timestamp() > v_since + v_patience THEN
        RAISE 'gave up waiting: %', v_obstacle USING
            ERRCODE = 'lock_not_available',
            HINT = 'Have that transaction end, and call again. pg_stat_activity shows what it is doing.';
    ELSIF v_obstacle IS DISTINCT FROM p_job.memo ->> 'obstacle' THEN
        RAISE NOTICE 'waiting: %', v_obstacle;
    END IF;
    PERFORM _repeat_stages(p_job.job_id, ARRAY['_let_others_by', p_job.stages[1]]);
    PERFORM _add_to_memo(
        p_job.job_id, jsonb_build_object('waiting_since', extract(EPOCH FROM v_since), 'obstacle', v_obstacle)
    );
    RETURN FALSE;
END
$$;

-- A stage of its own, so that it holds none of the other's locks. The pauses grow to five seconds.
CREATE OR REPLACE FUNCTION _let_others_by(p_job _jobs)
RETURNS void
LANGUAGE sql
RETURN pg_sleep(least(extract(EPOCH FROM clock_timestamp()) - (p_job.memo ->> 'waiting_since')::numeric, 5));

-- Locks final_db and perhaps a partition. Or else it locks neither, and tells which is busy, and with whom.
CREATE OR REPLACE FUNCTION _try_final_db(p_mode text, p_partition regclass, OUT busy regclass, OUT obstacle text)
LANGUAGE plpgsql
SET lock_timeout = 0
AS $$
DECLARE
    v_mode text := 'SHARE UPDATE EXCLUSIVE';
    v_until timestamptz;
    -- The message names only these holders. Others, who queue behind us, get their locks just as we give up.
    v_earlier text[] := ARRAY(
        SELECT virtualtransaction FROM pg_locks WHERE granted AND relation IN ('final_db'::regclass, p_partition)
    );
BEGIN
    -- Autovacuum gives way only to one who has waited for deadlock_timeout. No reader or writer minds this lock.
    IF p_partition IS NOT NULL THEN
        busy := p_partition;
        PERFORM set_config('lock_timeout', (setting::integer + 500)::text, TRUE)
        FROM pg_settings WHERE name = 'deadlock_timeout';
        PERFORM _lock_table(busy, v_mode);
    END IF;

    v_mode := p_mode;
    v_until := clock_timestamp() + interval '700 ms';
    FOREACH busy IN ARRAY array_remove(ARRAY['final_db', p_partition], NULL) LOOP
        PERFORM set_config('lock_timeout', greatest(1, as_epoch(v_until) - as_epoch(clock_timestamp()))::text, TRUE);
        PERFORM _lock_table(busy, v_mode);
    END LOOP;
    busy := NULL;
EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
    PERFORM pg_stat_clear_snapshot();
    SELECT _for_client(format('%s is in use%s', busy, ' by ' || string_agg(holder, ', ' ORDER BY holder)))
    INTO obstacle
    FROM (
        SELECT DISTINCT coalesce(
            'process ' || pid || ' (' || concat_ws(', ', usename, nullif(application_name, '')) || ')',
            'a prepared transaction'
        )
        FROM pg_locks AS l LEFT JOIN pg_stat_activity USING (pid)
        WHERE l.relation = busy AND l.database = (SELECT oid FROM pg_database WHERE datname = current_database())
            AND l.granted AND virtualtransaction = ANY (v_earlier) AND pid IS DISTINCT FROM pg_backend_pid()
            AND (v_mode = 'ACCESS EXCLUSIVE' OR l.mode NOT IN ('AccessShareLock', 'RowShareLock'))
    ) AS holders (holder);
END
$$;
