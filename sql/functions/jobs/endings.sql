-- Whether a job still runs, and how each run ended. A run that dies can write nothing, so _open_job notes its start.

-- A job that failed has left its row, and its connection may live on, or its pid be another's by now.
CREATE OR REPLACE FUNCTION _is_running(p_pid integer, p_started_at timestamptz)
RETURNS boolean
LANGUAGE sql
AS $$
    SELECT pg_stat_clear_snapshot();
    SELECT NOT pg_is_in_recovery() AND EXISTS (
        SELECT FROM pg_stat_get_activity(p_pid)
        -- With track_activities off, a connection tells nothing of its statement.
        WHERE backend_start <= p_started_at AND (state = 'active' AND query_start <= p_started_at OR state = 'disabled')
    );
$$;

-- Whether a run is over without having said so. A standby cannot tell.
CREATE OR REPLACE FUNCTION _was_interrupted(p_job bigint)
RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
AS $$
BEGIN
    IF pg_is_in_recovery() OR (SELECT _is_running(pid, started_at) FROM _runs WHERE job_id = p_job) THEN
        RETURN FALSE;
    END IF;
    -- This statement sees a run that has ended just now.
    RETURN EXISTS (SELECT FROM _runs WHERE job_id = p_job AND ended_at IS NULL);
END
$$;
GRANT EXECUTE ON FUNCTION _was_interrupted TO geotweets_reader;

-- Records the end of a job that closes, if it is a run. Its own error may be long, so this only sums it up.
CREATE OR REPLACE FUNCTION _log_end(p_job bigint)
RETURNS void
LANGUAGE sql
AS $$
    UPDATE _runs AS r
    SET
        ended_at = clock_timestamp(),
        entry = DEFAULT,
        error = CASE WHEN j.problems <> '{}' THEN coalesce(
            'it stopped early: ' || j.stopped_because,
            'hours that it left unfinished: ' || (j.memo ->> 'unfinished_hours'),
            'it found a month missing, or could not finish an erasure'
        ) END,
        hint = CASE WHEN j.stopped_because IS NOT NULL THEN j.stop_hint END
    FROM _jobs AS j
    WHERE r.job_id = p_job AND j.job_id = p_job;
$$;

-- For a handler that goes on to raise its error again, as it was.
CREATE OR REPLACE PROCEDURE _commit_error(p_job bigint, p_code text, p_message text, p_hint text)
LANGUAGE plpgsql
AS $$
BEGIN
    ROLLBACK;
    PERFORM @schema@._log_error(p_job, p_code, p_message, p_hint);
    COMMIT;
END
$$;
GRANT EXECUTE ON PROCEDURE _commit_error TO geotweets_operator;

-- Records the error that ends a run. That of a runner is left to the caller, who gets it next.
CREATE OR REPLACE FUNCTION _log_error(p_job bigint, p_code text, p_message text, p_hint text)
RETURNS void
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
SET lock_timeout = '1s'
AS $$
DECLARE
    v_quotes_nothing boolean := _quotes_no_tweet(p_code);
BEGIN
    SET LOCAL synchronous_commit = local;  -- A cancelled call must not wait for a standby that is down.
    UPDATE _runs
    SET
        ended_at = clock_timestamp(),
        entry = DEFAULT,
        error = CASE
            WHEN v_quotes_nothing THEN p_message
            ELSE format('SQLSTATE %s, whose message is not kept, as it may quote a tweet', p_code)
        END,
        hint = CASE WHEN v_quotes_nothing THEN nullif(p_hint, '') ELSE 'The server''s log has the message.' END
    WHERE job_id = p_job AND (who, pid) = (session_user, pg_backend_pid()) AND ended_at IS NULL;
EXCEPTION WHEN OTHERS THEN
    NULL;  -- This error must not take the place of the caller's. The run then counts as interrupted.
END
$$;
GRANT EXECUTE ON FUNCTION _log_error TO geotweets_operator;

-- These errors tell of the set-up: connections, transactions, deadlocks, resources, locks, cancels, the system, rights.
CREATE OR REPLACE FUNCTION _quotes_no_tweet(p_code text)
RETURNS boolean
LANGUAGE sql IMMUTABLE
RETURN left(p_code, 2) IN ('08', '25', '40', '53', '55', '57', '58') OR p_code IN ('GT001', 'GT004', '42501', '42P16');
