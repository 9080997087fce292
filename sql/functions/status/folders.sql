-- What status and alerts learn from the months and the folders. A read-only transaction cannot look at a folder.

-- Looking needs final_db. While that is locked, status does not wait for it, so that it can tell who has locked it.
CREATE OR REPLACE FUNCTION _look_around(OUT is_locked boolean, OUT missing_months jsonb, OUT folder jsonb)
LANGUAGE plpgsql
AS $$
BEGIN
    is_locked := _stays_locked();
    IF is_locked THEN
        missing_months := '[]';
        folder := '{"not_checked": "final_db is locked"}';
    ELSE
        missing_months := to_jsonb(ARRAY(SELECT to_jsonb(m) - 'hours' FROM missing_months() AS m));
        folder := _disk_status() || _folder_status();
        PERFORM _roll_back();  -- That leaves no staging on the connection, which may be a shared one.
    END IF;
EXCEPTION
    WHEN SQLSTATE 'GT099' THEN
        RETURN;
    WHEN read_only_sql_transaction OR disk_full THEN
        folder := _unseen(SQLSTATE, SQLERRM);
END
$$;

-- Whether a lock keeps readers out of final_db or a month of it, for longer than our own do.
CREATE OR REPLACE FUNCTION _stays_locked()
RETURNS boolean
LANGUAGE plpgsql
AS $$
BEGIN
    FOR v_try IN 1..20 LOOP
        PERFORM FROM pg_locks
        WHERE mode = 'AccessExclusiveLock' AND pid IS DISTINCT FROM pg_backend_pid()
            AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
            AND 'final_db'::regclass IN (relation, (SELECT min(inhparent) FROM pg_inherits WHERE inhrelid = relation));
        IF NOT FOUND THEN
            RETURN FALSE;
        END IF;
        PERFORM pg_sleep(0.1);
    END LOOP;
    RETURN TRUE;
END
$$;

-- Ignored files and pending hours. An older pending hour is one that no job is on, and no daily run will reach.
CREATE OR REPLACE FUNCTION _folder_status()
RETURNS jsonb
LANGUAGE plpgsql
SET enable_nestloop = off  -- Every join is of whole tables, whatever their statistics say.
AS $$
DECLARE
    v_lookback_start date := _days_ago(coalesce((SELECT lookback_days FROM schedule), _default_lookback()));
    v_under_way tsmultirange := (
        SELECT coalesce(range_agg(hours), '{}') FROM _jobs
        WHERE kind IN ('run', 'reprocess', 'restore') AND _is_running(pid, started_at)
    );
    v_left tsmultirange := _hours_left_by_failed_runs(v_lookback_start) - v_under_way;
    v_fix text;
BEGIN
    PERFORM _prepare_staging();
    PERFORM _list_files(_day_span(NULL, NULL));
    RETURN (
        WITH pending AS (
            SELECT hour FROM _pending()
            EXCEPT
            SELECT hour FROM _hours WHERE error IS NOT NULL
        ),
        older_days AS (
            SELECT hour::date AS day, count(*) AS hours
            FROM pending
            WHERE hour < v_lookback_start AND NOT hour <@ v_under_way
            GROUP BY 1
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
            UNION  -- Compressing a plain file beside its hour's other one gives such a name, and it has further tweets.
            SELECT path FROM ignored WHERE named_hour IS NOT NULL AND path ~* 'sv([.](gz|zst|bz2|xz)){2,}$'
        )
        SELECT jsonb_build_object(
            'pending_hours', (SELECT count(*) FROM pending),
            'unloaded', _unloaded_hours(),
            'left_by_failed_runs', (SELECT count(*) FROM pending WHERE hour >= v_lookback_start AND hour <@ v_left),
            'older_pending_hours', (SELECT coalesce(sum(hours), 0) FROM older_days),
            'older_pending', to_jsonb(ARRAY(SELECT d FROM older_days AS d ORDER BY day)),
            'lost_files', to_jsonb(ARRAY(SELECT lost FROM _lost_files_problem() AS lost)),
            'ignored_files', (SELECT count(*) FROM ignored),
            'ignored', ARRAY(SELECT path FROM ignored ORDER BY path LIMIT 100),
            'ignored_but_needed_files', (SELECT count(*) FROM needed),
            'ignored_but_needed', ARRAY(SELECT path FROM needed ORDER BY path LIMIT 100)
        )
    );
EXCEPTION WHEN SQLSTATE 'GT004' THEN
    -- With a disk unmounted, the rest of the status is needed all the more.
    GET STACKED DIAGNOSTICS v_fix = PG_EXCEPTION_HINT;
    RETURN jsonb_build_object('error', SQLERRM, 'fix', v_fix);
END
$$;

-- The hours of these days that are delivered but not loaded, or why the data folder cannot be looked at.
CREATE OR REPLACE FUNCTION _pending_deliveries(
    p_first_day date, p_last_day date, OUT hours timestamp[], OUT not_checked text
)
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
SET jit = off
SET lock_timeout = '2s'
AS $$
DECLARE
    v_span tsrange := _day_span(p_first_day, p_last_day);
BEGIN
    hours := '{}';
    PERFORM _prepare_staging();
    PERFORM _list_files(v_span);
    hours := _unloaded_hours();
    PERFORM _roll_back();  -- That leaves no staging on the connection, which may be a shared one.
EXCEPTION
    WHEN SQLSTATE 'GT099' THEN
        RETURN;
    WHEN OTHERS THEN
        not_checked := _unseen(SQLSTATE, SQLERRM) ->> 'not_checked';
END
$$;
GRANT EXECUTE ON FUNCTION _pending_deliveries TO geotweets_reader;

-- The free bytes for each thing that a load writes, and the disks below min_free_gb.
CREATE OR REPLACE FUNCTION _disk_status(OUT disks jsonb)
LANGUAGE plpgsql
SET lock_timeout = '2s'
AS $$
BEGIN
    PERFORM _prepare_staging();
    disks := jsonb_build_object(
        'disks', ARRAY(
            SELECT jsonb_build_object('use', what, 'node', citus_worker, 'bytes', free)
            FROM _disks(), unnest(holds) AS what
        ),
        'short_disks', _short_disks('{"final_db": 0, "staging": 0, "WAL": 0, "exports": 0}')
    );
EXCEPTION WHEN SQLSTATE 'GT004' OR connection_failure OR lock_not_available THEN
    disks := jsonb_build_object('disks_not_checked', SQLERRM);
END
$$;

-- What to tell of an error that kept us from looking. A program's answer needs a temporary table, and so a write.
CREATE OR REPLACE FUNCTION _unseen(p_code text, p_error text)
RETURNS jsonb
LANGUAGE sql STABLE
RETURN jsonb_strip_nulls(jsonb_build_object(
    'not_checked', CASE
        WHEN pg_is_in_recovery() THEN 'this is a standby'
        WHEN p_code = '25006' THEN 'the transaction is read-only'
        WHEN p_code = '55P03' THEN 'final_db is locked'
        WHEN p_code = '53100' THEN 'the database''s disk is full'
        ELSE p_error
    END,
    'short_disks', CASE p_code WHEN '53100' THEN 'the database''s disk is full: ' || p_error END
));
