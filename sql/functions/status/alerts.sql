-- What a monitor should report. Each feature has one function that gives rows of (code, message, fix).
-- A new alert needs its code in _alert_kinds, its function in _find_alerts, and a row in docs/runbook.md.

-- Monitors rely on these codes, so none may change. Critical is what loses or leaks tweets, or stops the loads.
CREATE OR REPLACE FUNCTION _alert_kinds()
RETURNS TABLE (code text, severity text)
LANGUAGE sql IMMUTABLE
AS $$
    SELECT unnest(ARRAY[
        'failed_run', 'overdue_run', 'export_folder', 'data_folder', 'low_disk', 'stale', 'failed_hours',
        'missing_month', 'lost_files', 'unfinished_erasure', 'undone_erasure', 'lost_requests', 'paused_recovery',
        'returned_exports'
    ]), 'critical'
    UNION ALL
    SELECT unnest(ARRAY[
        'locked', 'stale_feed', 'recent_gaps', 'no_ledger', 'held_hours', 'rejects', 'old_pending_hours',
        'ignored_files'
    ]), 'warning';
$$;
GRANT EXECUTE ON FUNCTION _alert_kinds TO geotweets_reader;

-- The caller brings what _look_around has found, as status shows that too.
CREATE OR REPLACE FUNCTION _find_alerts(p_max_age interval, p_is_locked boolean, p_missing_months jsonb, p_folder jsonb)
RETURNS TABLE (code text, severity text, message text, fix text)
LANGUAGE plpgsql
AS $$
#variable_conflict use_column
DECLARE
    v_may_look boolean := NOT p_folder ? 'not_checked';
BEGIN
    RETURN QUERY
    SELECT code, severity, message, concat_ws(' ', fix, _role_needed(fix))
    FROM (
        SELECT * FROM _stale_alerts(p_max_age)
        UNION ALL
        SELECT 'missing_month', problem, fix
        FROM jsonb_to_recordset(p_missing_months) AS (state text, problem text, fix text)
        WHERE state <> 'retired'
        UNION ALL
        SELECT * FROM _forgetting_alerts()
        UNION ALL
        SELECT * FROM _run_alerts(p_missing_months)
        UNION ALL
        SELECT * FROM _ledger_alerts(v_may_look)
        UNION ALL
        SELECT * FROM _export_alerts(v_may_look)
        UNION ALL
        SELECT
            'locked', 'final_db is locked, so its months, the folders and the disks were not checked',
            'End the transaction that holds or awaits the lock, or wait for it. pg_locks names it.'
        WHERE p_is_locked
        UNION ALL
        SELECT
            'paused_recovery', 'recovery is paused, so readers may see tweets that were erased since',
            'As a superuser: SELECT pg_wal_replay_resume(). If that ends the recovery, take the export folder over.'
        WHERE CASE WHEN pg_is_in_recovery() THEN pg_is_wal_replay_paused() END
        UNION ALL
        SELECT * FROM _loading_alerts(p_max_age)
        UNION ALL
        SELECT * FROM _folder_alerts(p_folder)
    ) AS found (code, message, fix)
    LEFT JOIN _alert_kinds() USING (code)
    ORDER BY severity, code, message;
EXCEPTION WHEN disk_full THEN
    -- Looking at the ledger and the exports writes too, so answer once more without them.
    IF NOT v_may_look THEN
        RAISE;
    END IF;
    RETURN QUERY
    SELECT * FROM _find_alerts(p_max_age, p_is_locked, p_missing_months, p_folder || _unseen(SQLSTATE, SQLERRM));
END
$$;

-- A monitor is often only a reader. This names the role that a fix needs, if the caller lacks it.
CREATE OR REPLACE FUNCTION _role_needed(p_fix text)
RETURNS text
LANGUAGE sql STABLE
AS $$
    SELECT CASE
        WHEN p_fix LIKE '%superuser%' OR rolsuper THEN NULL
        WHEN p_fix ~ 'install --|geotweets install|import_table|take_over_exports|ALTER TABLE'
            THEN 'This needs a superuser.'
        WHEN pg_has_role(oid, 'geotweets_operator', 'USAGE') THEN NULL
        WHEN p_fix ~ 'CALL |UPDATE |the run|`geotweets (?!status|history)' THEN 'This needs an operator.'
    END
    FROM pg_roles
    WHERE rolname = session_user;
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
        'Ask the producers for files, unless `geotweets status` shows pending hours. The next run loads them.'
    FROM limits
    WHERE (newest >= oldest_fresh) IS NOT TRUE
    UNION ALL
    SELECT
        'stale_feed',
        format('stale feed: the newest hour with tweets from %s is %s', feeds.name, _hour_label(feeds.newest)),
        'Ask its producer for files, and load them: `geotweets backfill`. After 30 days the feed counts as ended.'
    FROM limits, feeds
    WHERE limits.newest >= oldest_fresh AND feeds.newest <@ tsrange(oldest_fresh - interval '30 days', oldest_fresh);
$$;

-- The hour of a feed's newest tweet. The name of its newest file could be that of an empty or a repeated one.
CREATE OR REPLACE FUNCTION _newest_hour(p_feed _feed)
RETURNS timestamp
LANGUAGE sql STABLE
AS $$
    SELECT max(newest_hour) FROM _files WHERE feed = p_feed;
$$;

-- Hours that did not load or did not come, and files that loaded badly.
CREATE OR REPLACE FUNCTION _loading_alerts(p_max_age interval)
RETURNS TABLE (code text, message text, fix text)
LANGUAGE sql STABLE
AS $$
    SELECT
        CASE state WHEN 'held' THEN 'held_hours' ELSE 'failed_hours' END,
        format('%s hours: %s, the first at %s', state, count(*), _hour_label(min(hour))),
        '`geotweets status` gives the cause and the fix of each. Follow that, and repeat the run.'
    FROM _hours
    WHERE error IS NOT NULL
    GROUP BY state
    UNION ALL
    SELECT
        'recent_gaps',
        format(
            'hours of the last week that are missing, damaged or repeated: %s, the first at %s',
            count(*), _hour_label(min(hour))
        ),
        'The view gaps lists them. Ask the producers for their files, and load those: `geotweets backfill`.'
    FROM _recent_gaps(p_max_age) AS hour
    HAVING count(*) > 0
    UNION ALL
    (
        SELECT
            'rejects',
            format(
                'files of the last 3 days'' loads with over 0.1%% rejected: %s, the worst %s (%s of %s records)',
                count(*) OVER (), path, rejected, read
            ),
            format(
                'SELECT line, reason FROM rejects WHERE path = %L; Ask its producer for a sound file, and load that: '
                '`geotweets backfill`.', path
            )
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
            'ignored files that are compressed twice, or of hours that their feed lacks: %s, the first %s',
            p_folder -> 'ignored_but_needed_files', p_folder -> 'ignored_but_needed' ->> 0
        ),
        'Unpack each, give it a name that counts, or move it away. If the name is taken, use a subfolder.'
    WHERE p_folder -> 'ignored_but_needed_files' > '0'
    UNION ALL
    SELECT 'lost_files', problem, fix FROM jsonb_to_recordset(p_folder -> 'lost_files') AS (problem text, fix text)
    UNION ALL
    SELECT 'low_disk', p_folder ->> 'short_disks', 'Make room there. Until then, loads stop early.'
    WHERE p_folder ->> 'short_disks' IS NOT NULL
    UNION ALL
    SELECT 'data_folder', p_folder ->> 'error', p_folder ->> 'fix' WHERE p_folder ? 'error';
$$;
