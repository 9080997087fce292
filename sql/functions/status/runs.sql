-- What status and alerts tell of runs: the one that failed, the one that never came, and those under way.

CREATE OR REPLACE FUNCTION _run_alerts(p_missing_months jsonb)
RETURNS TABLE (code text, message text, fix text)
LANGUAGE sql
AS $$
    SELECT
        'failed_run',
        format(
            'the last run, by %s at %s UTC, %s: %s',
            who, _minute_label(at), CASE state WHEN 'failed' THEN 'failed' ELSE 'was interrupted' END, detail
        ),
        coalesce(hint, 'Remove the cause.') || ' Then repeat the run. Finished work stays.'
    FROM _failed_runs
    WHERE job_id = (SELECT max(job_id) FROM _runs) AND NOT _is_mended(job_id, p_missing_months)
    UNION ALL
    SELECT
        'overdue_run',
        format('the scheduled run of %s UTC has not started', _minute_label(due)),
        'As a superuser, run `geotweets doctor`, which asks pg_cron.'
    FROM schedule, _next_due(cron, time_zone, greatest(
        since, (SELECT started_at FROM _runs WHERE is_scheduled ORDER BY job_id DESC LIMIT 1)
    )) AS due
    WHERE due < now() - interval '15 minutes';
$$;

-- Whether a run did all its work, and what it reported at the end has been put right since. _log_end words the errors.
CREATE OR REPLACE FUNCTION _is_mended(p_job bigint, p_missing_months jsonb)
RETURNS boolean
LANGUAGE sql STABLE
AS $$
    SELECT coalesce(r.error LIKE ANY ('{hours that it left unfinished%, it found a month missing%}'), FALSE)
        AND NOT EXISTS (SELECT FROM _hours WHERE error IS NOT NULL AND hour <@ r.hours)
        -- An hour that failed only to write its export has no error.
        AND NOT EXISTS (
            SELECT FROM _owed_exports JOIN _history USING (hour) WHERE state = 'failed' AND at >= r.started_at
        )
        -- A run that finished an erasure may have failed because tweets remain, as in another schema.
        AND NOT EXISTS (
            SELECT FROM _requests_to_forget WHERE finished_at IS NULL OR finished_at BETWEEN r.started_at AND r.ended_at
        )
        AND NOT p_missing_months @? '$[*] ? (@.state != "retired")'
    FROM _runs AS r
    WHERE job_id = p_job;
$$;

-- The hours that failed runs were to load, and that no later run has taken on. The newest run has its own alert.
CREATE OR REPLACE FUNCTION _hours_left_by_failed_runs(p_since date)
RETURNS tsmultirange
LANGUAGE sql
AS $$
    SELECT range_agg(
        multirange(hours * tsrange(NULL, _utc(started_at)))
        - (SELECT range_agg(later.hours) FROM _runs AS later WHERE later.job_id > r.job_id)
    )
    FROM _runs AS r
    WHERE _utc(started_at) >= p_since AND job_id IN (SELECT job_id FROM _failed_runs);
$$;

CREATE OR REPLACE FUNCTION _minute_label(p_time timestamptz)
RETURNS text
LANGUAGE sql STABLE
RETURN to_char(p_time AT TIME ZONE 'UTC', 'YYYY-MM-DD HH24:MI');

-- Each running job, and how far it is with its latest tasks. Hours differ in size, so the time goes by their bytes.
CREATE OR REPLACE FUNCTION _progress()
RETURNS TABLE (
    kind text, who name, pid integer, started_at timestamptz, done bigint, total bigint, unit text, seconds_left numeric
)
LANGUAGE sql
AS $$
    SELECT
        kind, who, pid, started_at, done, total, unit,
        round(extract(EPOCH FROM clock_timestamp() - stage_started_at) * work_left / work_done)
    FROM _jobs AS j, LATERAL (
        SELECT
            count(*) FILTER (WHERE state >= 'done') AS done,
            count(*) AS total,
            CASE WHEN count(hour) > 0 THEN 'hours' ELSE 'tasks' END AS unit,
            sum(work) FILTER (WHERE state >= 'done') AS work_done,
            sum(work) FILTER (WHERE state < 'done') AS work_left
        -- Each task has a fixed cost too: about that of loading half a megabyte.
        FROM _tasks, coalesce(db_bytes + 500000, 500000) AS work
        WHERE job_id = j.job_id AND step = (SELECT step FROM _tasks WHERE job_id = j.job_id ORDER BY task DESC LIMIT 1)
    ) AS tasks
    WHERE _is_running(pid, started_at)
    ORDER BY job_id;
$$;

-- Who keeps a load waiting. Each of its transactions begins with the lock of _lock_out_install.
CREATE OR REPLACE FUNCTION _blockers()
RETURNS TABLE (pid integer, blocker_pid integer, blocker name, blocker_state text, blocker_since timestamptz)
LANGUAGE sql
AS $$
    SELECT pg_stat_clear_snapshot();
    WITH locks AS (SELECT * FROM pg_locks)
    SELECT DISTINCT l.pid, blocker_pid, a.usename, a.state, a.xact_start
    FROM locks AS l
    CROSS JOIN unnest(pg_blocking_pids(l.pid)) AS blocker_pid
    LEFT JOIN pg_stat_activity AS a ON a.pid = blocker_pid
    WHERE l.database = (SELECT oid FROM pg_database WHERE datname = current_database())
        AND l.relation = 'settings'::regclass AND l.mode = 'RowShareLock'
        AND l.pid IN (SELECT pid FROM locks WHERE NOT granted)
    ORDER BY l.pid, blocker_pid;
$$;
