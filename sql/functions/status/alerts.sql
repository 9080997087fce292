-- The parts of status that look for trouble.

-- A part of status: whether the archive, or one feed of it, has stopped.
CREATE OR REPLACE FUNCTION _stale_alerts(p_newest_sbg timestamp, p_newest_cga timestamp, p_max_age interval)
RETURNS SETOF text
LANGUAGE sql STABLE
SET search_path FROM CURRENT
AS $$
    WITH limits AS (
        SELECT
            greatest(p_newest_sbg, p_newest_cga) AS newest,
            now() AT TIME ZONE 'UTC' - p_max_age - interval '1 hour' AS oldest_fresh
    )
    SELECT 'stale: ' || coalesce('the newest hour with tweets is ' || _hour_label(newest), 'no hour has tweets')
    FROM limits
    WHERE (newest >= oldest_fresh) IS NOT TRUE
    UNION ALL
    SELECT format('stale feed: the newest hour with tweets from %s is %s', feed.name, _hour_label(feed.newest))
    FROM limits, (VALUES ('Salzburg', p_newest_sbg), ('CGA', p_newest_cga)) AS feed (name, newest)
    -- After a month of alerts, a feed counts as ended.
    WHERE limits.newest >= oldest_fresh AND feed.newest <@ tsrange(oldest_fresh - interval '30 days', oldest_fresh);
$$;

-- A part of status: what a monitor should report, staleness aside.
CREATE OR REPLACE FUNCTION _find_alerts(p_missing_months jsonb, p_folder jsonb)
RETURNS SETOF text
LANGUAGE sql STABLE
SET search_path FROM CURRENT
AS $$
    SELECT month ->> 'problem' FROM jsonb_array_elements(p_missing_months) AS month
    UNION ALL
    SELECT _forgetting_alerts()
    UNION ALL
    SELECT format('%s hours: %s, the first at %s', state, count(*), _hour_label(min(hour)))
    FROM _hours
    WHERE error IS NOT NULL
    GROUP BY state
    UNION ALL
    SELECT format('pending hours that are too old for the daily run: %s', p_folder -> 'older_pending_hours')
    WHERE p_folder -> 'older_pending_hours' > '0'
    UNION ALL
    SELECT format(
        'ignored files of hours that their feed lacks: %s, the first %s',
        p_folder -> 'ignored_but_needed_files', p_folder -> 'ignored_but_needed' ->> 0
    )
    WHERE p_folder -> 'ignored_but_needed_files' > '0'
    UNION ALL
    SELECT p_folder ->> 'error' WHERE p_folder ? 'error'
    UNION ALL
    (
        SELECT format(
            'files of the last 3 days'' loads with over 0.1%% rejected: %s, the worst %s (%s of %s records)',
            count(*) OVER (), path, rejected, read
        )
        FROM _files
        WHERE loaded_at > now() - interval '3 days' AND rejected * 1000 > read
        ORDER BY rejected::real / read DESC, path
        LIMIT 1
    );
$$;

-- A part of status: ignored files and pending hours. The older of these are beyond the schedule's lookback.
CREATE OR REPLACE FUNCTION _folder_status()
RETURNS jsonb
LANGUAGE plpgsql
SET enable_nestloop = off  -- Every join is of whole tables, whatever their statistics say.
AS $$
DECLARE
    v_lookback_start date := (now() AT TIME ZONE 'UTC')::date
        - coalesce((SELECT lookback_days FROM schedule), _default_lookback());
    v_status jsonb;
BEGIN
    IF current_setting('transaction_read_only')::boolean THEN
        -- COPY needs a table to list the folder into.
        RETURN jsonb_build_object(
            'not_checked',
            CASE WHEN pg_is_in_recovery() THEN 'this is a standby' ELSE 'the transaction is read-only' END
        );
    END IF;
    PERFORM _prepare_staging();
    PERFORM _list_files(_day_span(NULL, NULL));
    v_status := (
        WITH pending AS (
            SELECT hour FROM pg_temp._pending
            EXCEPT
            SELECT hour FROM _hours WHERE error IS NOT NULL
        ),
        older_days AS (
            SELECT hour::date AS day, count(*) AS hours FROM pending WHERE hour < v_lookback_start GROUP BY 1
        ),
        ignored AS (
            SELECT path, feed, named_hour FROM pg_temp._listing WHERE hour IS NULL AND path IS NOT NULL
        ),
        lacking AS (
            SELECT feed, named_hour FROM ignored WHERE named_hour IS NOT NULL
            EXCEPT
            SELECT feed, hour FROM pg_temp._listing WHERE hour IN (SELECT named_hour FROM ignored)
            EXCEPT
            SELECT feed, hour FROM _files WHERE hour IN (SELECT named_hour FROM ignored)
        ),
        needed AS (
            SELECT path FROM ignored JOIN lacking USING (feed, named_hour)
        )
        SELECT jsonb_build_object(
            'pending_hours', (SELECT count(*) FROM pending),
            'older_pending_hours', (SELECT coalesce(sum(hours), 0) FROM older_days),
            'older_pending', to_jsonb(ARRAY(SELECT d FROM older_days AS d ORDER BY day)),
            'ignored_files', (SELECT count(*) FROM ignored),
            'ignored', ARRAY(SELECT path FROM ignored ORDER BY path LIMIT 100),
            'ignored_but_needed_files', (SELECT count(*) FROM needed),
            'ignored_but_needed', ARRAY(SELECT path FROM needed ORDER BY path LIMIT 100)
        )
    );
    PERFORM _roll_back();  -- That leaves no staging on the connection, which may be a shared one.
    RETURN NULL;
EXCEPTION
    WHEN SQLSTATE 'GT099' THEN
        RETURN v_status;
    WHEN SQLSTATE 'GT004' THEN
        -- With a disk unmounted, the rest of the status is needed all the more.
        RETURN jsonb_build_object('error', SQLERRM);
END
$$;
