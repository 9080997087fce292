-- What a monitor should report. Each feature has one function that gives rows of (code, message, fix).
-- A new alert needs its code in _alert_kinds, its function in _find_alerts, and a row in docs/runbook.md.

-- Monitors rely on these codes, so none may change. Critical is what loses or leaks tweets, or stops the loads.
CREATE OR REPLACE FUNCTION _alert_kinds()
RETURNS TABLE (code text, severity text)
LANGUAGE sql IMMUTABLE
AS $$
    VALUES
        ('failed_run', 'critical'),
        ('overdue_run', 'critical'),
        ('export_folder', 'critical'),
        ('locked', 'warning'),
        ('stale', 'critical'),
        ('stale_feed', 'warning'),
        ('missing_month', 'critical'),
        ('lost_files', 'critical'),
        ('unfinished_erasure', 'critical'),
        ('undone_erasure', 'critical'),
        ('lost_requests', 'critical'),
        ('no_ledger', 'warning'),
        ('failed_hours', 'critical'),
        ('held_hours', 'warning'),
        ('rejects', 'warning'),
        ('old_pending_hours', 'warning'),
        ('ignored_files', 'warning'),
        ('data_folder', 'critical');
$$;
GRANT EXECUTE ON FUNCTION _alert_kinds TO geotweets_reader;

-- The caller brings what _look_around has found, as status shows that too.
CREATE OR REPLACE FUNCTION _find_alerts(p_max_age interval, p_is_locked boolean, p_missing_months jsonb, p_folder jsonb)
RETURNS TABLE (code text, severity text, message text, fix text)
LANGUAGE sql
AS $$
    SELECT code, severity, message, fix
    FROM (
        SELECT * FROM _stale_alerts(p_max_age)
        UNION ALL
        SELECT 'missing_month', problem, fix
        FROM jsonb_to_recordset(p_missing_months) AS (state text, problem text, fix text)
        WHERE state <> 'retired'
        UNION ALL
        SELECT * FROM _forgetting_alerts()
        UNION ALL
        SELECT * FROM _run_alerts()
        UNION ALL
        SELECT * FROM _ledger_alerts(p_may_look => NOT p_folder ? 'not_checked')
        UNION ALL
        SELECT
            'locked', 'final_db is locked, so its months and the folders were not checked',
            'End the transaction that holds or awaits the lock, or wait for it. pg_locks names it.'
        WHERE p_is_locked
        UNION ALL
        SELECT * FROM _loading_alerts()
        UNION ALL
        SELECT * FROM _folder_alerts(p_folder)
    ) AS found (code, message, fix)
    LEFT JOIN _alert_kinds() USING (code)
    ORDER BY severity, code, message;
$$;

-- Whether the archive, or one feed of it, has stopped.
CREATE OR REPLACE FUNCTION _stale_alerts(p_max_age interval)
RETURNS TABLE (code text, message text, fix text)
LANGUAGE sql STABLE
AS $$
    WITH feeds (name, newest) AS (
        VALUES ('Salzburg', _newest_hour('sbg')), ('CGA', _newest_hour('cga'))
    ), limits AS (
        SELECT max(newest) AS newest, now() AT TIME ZONE 'UTC' - p_max_age - interval '1 hour' AS oldest_fresh
        FROM feeds
    )
    SELECT
        'stale',
        'stale: ' || coalesce('the newest hour with tweets is ' || _hour_label(newest), 'no hour has tweets'),
        'See whether files arrive, then run `geotweets doctor`.'
    FROM limits
    WHERE (newest >= oldest_fresh) IS NOT TRUE
    UNION ALL
    SELECT
        'stale_feed',
        format('stale feed: the newest hour with tweets from %s is %s', feeds.name, _hour_label(feeds.newest)),
        'Ask its producer. After 30 days the feed counts as ended.'
    FROM limits, feeds
    WHERE limits.newest >= oldest_fresh AND feeds.newest <@ tsrange(oldest_fresh - interval '30 days', oldest_fresh);
$$;

-- Neither an empty file nor one that is named for the future makes a feed fresh.
CREATE OR REPLACE FUNCTION _newest_hour(p_feed _feed)
RETURNS timestamp
LANGUAGE sql STABLE
AS $$
    SELECT max(hour) FROM _files WHERE hour < now() AT TIME ZONE 'UTC' AND read > 0 AND feed = p_feed;
$$;

-- Hours that did not load, and files that loaded badly.
CREATE OR REPLACE FUNCTION _loading_alerts()
RETURNS TABLE (code text, message text, fix text)
LANGUAGE sql STABLE
AS $$
    SELECT
        CASE state WHEN 'held' THEN 'held_hours' ELSE 'failed_hours' END,
        format('%s hours: %s, the first at %s', state, count(*), _hour_label(min(hour))),
        '`geotweets status` gives the cause and the fix of each.'
    FROM _hours
    WHERE error IS NOT NULL
    GROUP BY state
    UNION ALL
    (
        SELECT
            'rejects',
            format(
                'files of the last 3 days'' loads with over 0.1%% rejected: %s, the worst %s (%s of %s records)',
                count(*) OVER (), path, rejected, read
            ),
            format('SELECT line, reason FROM rejects WHERE path = %L, and tell its producer.', path)
        FROM _files
        WHERE loaded_at > now() - interval '3 days' AND rejected * 1000 > read
        ORDER BY rejected::real / read DESC, path
        LIMIT 1
    );
$$;

-- What _folder_status has found.
CREATE OR REPLACE FUNCTION _folder_alerts(p_folder jsonb)
RETURNS TABLE (code text, message text, fix text)
LANGUAGE sql STABLE
AS $$
    SELECT
        'failed_run',
        format('pending hours that an earlier run failed to load: %s', p_folder -> 'left_by_failed_runs'),
        'Remove the cause, which `geotweets history` gives, and run `geotweets backfill`.'
    WHERE p_folder -> 'left_by_failed_runs' > '0'
    UNION ALL
    SELECT
        'old_pending_hours',
        format('pending hours that are too old for the daily run: %s', p_folder -> 'older_pending_hours'),
        'Run `geotweets backfill`.'
    WHERE p_folder -> 'older_pending_hours' > '0'
    UNION ALL
    SELECT
        'ignored_files',
        format(
            'ignored files of hours that their feed lacks: %s, the first %s',
            p_folder -> 'ignored_but_needed_files', p_folder -> 'ignored_but_needed' ->> 0
        ),
        'Unpack each, give it a name that counts, or move it away.'
    WHERE p_folder -> 'ignored_but_needed_files' > '0'
    UNION ALL
    SELECT 'lost_files', problem, fix FROM jsonb_to_recordset(p_folder -> 'lost_files') AS (problem text, fix text)
    UNION ALL
    SELECT 'data_folder', p_folder ->> 'error', p_folder ->> 'fix' WHERE p_folder ? 'error';
$$;
