-- The job of run_day, run_range, reprocess and restore_month: its stages in order, and then its step, one hour.

-- Lists the data folder, claims the export folder, and tells of anything odd.
CREATE OR REPLACE FUNCTION _start_run(p_job _jobs)
RETURNS void
LANGUAGE plpgsql
AS $$
DECLARE
    v_found record;
BEGIN
    PERFORM _list_files(p_job.span);
    -- A draft whose hour nobody holds was left by a backend that has ended.
    PERFORM _discard_draft(hour::timestamp)
    FROM jsonb_array_elements_text(_claim_folders_and_sync_ledger() -> 'drafts') AS hour
    WHERE _lock_hour(hour::timestamp, p_wait => FALSE);
    INSERT INTO _used_feeds SELECT DISTINCT feed FROM pg_temp._listing WHERE hour IS NOT NULL ON CONFLICT DO NOTHING;

    SELECT
        count(hour) AS files,
        count(path) - count(hour) AS ignored,
        min(path) FILTER (WHERE hour IS NULL) AS example,
        min(feed) FILTER (WHERE absence = 'missing') AS absent
    INTO v_found
    FROM pg_temp._listing;

    IF v_found.absent IS NOT NULL THEN
        RAISE WARNING 'the data folder has no %/', v_found.absent;
    END IF;
    IF v_found.ignored > 0 THEN
        RAISE NOTICE 'files ignored for their names: %, such as %', v_found.ignored, _for_client(v_found.example);
    END IF;
    IF v_found.files = 0 THEN
        RAISE NOTICE 'no files %', CASE
            WHEN p_job.span = _day_span(NULL, NULL) THEN 'in the data folder'
            ELSE format(
                'from %s to %s', _hour_label(lower(p_job.span)), _hour_label(upper(p_job.span) - interval '1 hour')
            )
        END;
    END IF;
END
$$;

-- Adds a task for each hour that is due, and notes what it will write, so that the job can stop in time.
CREATE OR REPLACE FUNCTION _queue_loading(p_job _jobs)
RETURNS void
LANGUAGE plpgsql
SET enable_nestloop = on  -- With this clause, the SET LOCAL below ends with the function.
AS $$
DECLARE
    v_hours timestamp[] := _due_hours(p_job);
BEGIN
    IF v_hours = '{}' THEN
        IF EXISTS (SELECT FROM pg_temp._listing WHERE hour IS NOT NULL) THEN
            RAISE NOTICE 'nothing new: all % files are loaded', (SELECT count(hour) FROM pg_temp._listing);
        END IF;
    ELSE
        PERFORM _queue_hours(p_job, '_load_task', v_hours);
        SET LOCAL enable_nestloop = off;  -- No statistics tell that a new job may have 100,000 tasks.
        UPDATE _tasks AS t
        SET (db_bytes, export_bytes, db_growth, export_growth)
            = (e.db_bytes, e.export_bytes, e.db_growth, e.export_growth)
        FROM _estimate_hours(v_hours) AS e
        WHERE (t.job_id, t.state, t.hour) = (p_job.job_id, 'waiting', e.hour);
    END IF;
END
$$;

-- Warns of the files of a run that are cut or repeated. They have loaded, but their hours lack tweets.
CREATE OR REPLACE FUNCTION _warn_of_false_deliveries(p_job _jobs)
RETURNS void
LANGUAGE plpgsql
AS $$
DECLARE
    v_warning text;
BEGIN
    FOR v_warning IN
        WITH loaded AS (
            SELECT path, is_cut FROM _files
            WHERE hour >= lower(p_job.span) AND hour < upper(p_job.span) AND loaded_at >= p_job.started_at
        )
        SELECT format('files that %s: %s, such as %s', fault, count(*), min(path))
        FROM (
            SELECT path, 'are cut, or still growing' FROM loaded WHERE is_cut
            UNION ALL
            SELECT path, CASE WHEN original IS NULL THEN 'have no tweet within 15 hours of their name'
                ELSE 'repeat the bytes of an earlier hour''s file' END
            -- A copy may have loaded before its original. If they lie further apart, one of them is misdated.
            FROM _repeated_files(tsrange(lower(p_job.span), upper(p_job.span) + interval '31 hours'))
            WHERE path IN (SELECT path FROM loaded) OR original IN (SELECT path FROM loaded)
        ) AS found (path, fault)
        GROUP BY fault
        ORDER BY fault
    LOOP
        RAISE WARNING '%', _for_client(v_warning)
            USING HINT = 'They have loaded, but the view gaps lists their hours until the right files come.';
    END LOOP;
END
$$;

-- An unfinished hour, or a month that final_db lacks, makes the run end in an error.
CREATE OR REPLACE FUNCTION _finish_loading(p_job _jobs)
RETURNS void
LANGUAGE plpgsql
AS $$
BEGIN
    PERFORM _warn_of_false_deliveries(p_job);
    PERFORM _log_restored_months() WHERE EXISTS (SELECT FROM _refills);
    IF NOT _note_unfinished_hours(p_job.job_id, '_load_task') THEN
        PERFORM _report_missing_months(p_job);
    END IF;
END
$$;

-- The step: loads one hour, unless another call has dealt with it.
CREATE OR REPLACE FUNCTION _load_task(p_task _tasks, OUT outcome _outcome)
LANGUAGE plpgsql
AS $$
DECLARE
    v_job _jobs := _current_job();
BEGIN
    -- An hour that another call is on goes last. Then we wait, because only its outcome tells ours.
    IF NOT _lock_hour(p_task.hour, p_wait => p_task.was_postponed) THEN
        outcome.state := 'waiting';
    ELSIF _stage_batch(v_job, p_task) THEN
        outcome := _try_hour(v_job, p_task.hour);
    ELSE
        SELECT 'refused'::_task_state, _hour_news(hour, state, error), hint
        INTO outcome.state, outcome.news, outcome.hint
        FROM _hours WHERE hour = p_task.hour AND error IS NOT NULL;
    END IF;
END
$$;

-- Promotes an hour, or logs why not. A file that has changed meanwhile is read again.
CREATE OR REPLACE FUNCTION _try_hour(p_job _jobs, p_hour timestamp, OUT outcome _outcome)
LANGUAGE plpgsql
AS $$
DECLARE
    v_started timestamptz := clock_timestamp();
    v_code text;
    v_error text;
    v_hint text;
    v_quoted text;
    v_gone _feed[];
BEGIN
    FOR v_try IN 1..3 LOOP
        BEGIN
            CALL promote_hour(p_hour, p_reprocess => p_job.kind = 'reprocess');
            SELECT _hour_news(hour, state, detail) INTO outcome.news
            FROM _history WHERE hour = p_hour AND at >= v_started ORDER BY entry DESC LIMIT 1;
            RETURN;
        EXCEPTION WHEN query_canceled THEN
            -- A cancel can strike just as promote_hour begins to clean up.
            PERFORM _discard_draft(p_hour);
            RAISE;
        WHEN OTHERS THEN
            -- Whatever went wrong, it is undone, and must not stop the other hours.
            GET STACKED DIAGNOSTICS v_code = RETURNED_SQLSTATE, v_error = MESSAGE_TEXT, v_hint = PG_EXCEPTION_HINT,
                v_quoted = COLUMN_NAME;
        END;
        EXIT WHEN v_code NOT IN ('GT002', 'GT003');
        CONTINUE WHEN _relist_if_changed(p_hour);

        v_gone := ARRAY(
            SELECT f.feed FROM pg_temp._fed_files AS f JOIN pg_temp._listing AS l USING (hour, path)
            WHERE hour = p_hour AND f.missing AND l.size >= 0
        );
        EXIT WHEN v_gone = '{}';
        -- A file went after it was listed. If its disk was unmounted, this ends the run.
        PERFORM _list_files(_hour_span(p_hour));
        v_code := 'GT004';
        -- If it was renamed or compressed, its feed has a new file.
        EXIT WHEN NOT v_gone <@ ARRAY(
            SELECT feed FROM pg_temp._listing
            WHERE hour = p_hour AND path NOT IN (SELECT path FROM pg_temp._fed_files WHERE hour = p_hour)
        );
    END LOOP;

    -- Without a worker of the cluster, no other hour could load either.
    PERFORM _require_citus_workers(p_hour);
    outcome := _log_failure(p_job, p_hour, v_code, v_error, v_hint, v_quoted);
END
$$;

-- Lists an hour anew if one of its files is no longer as it was listed.
CREATE OR REPLACE FUNCTION _relist_if_changed(p_hour timestamp)
RETURNS boolean
LANGUAGE plpgsql
AS $$
DECLARE
    v_listed jsonb := (SELECT jsonb_agg(l) FROM pg_temp._listing AS l WHERE hour = p_hour);
BEGIN
    IF _publish_unless_changed('check', p_hour, v_listed) IS NULL THEN
        RETURN FALSE;
    END IF;
    PERFORM _clear_staging();
    PERFORM _list_files(_hour_span(p_hour));
    RETURN TRUE;
EXCEPTION WHEN SQLSTATE 'GT004' THEN
    RETURN FALSE;
END
$$;

-- Records the hour that a stopped worker has failed. Its own transaction could no longer commit.
CREATE OR REPLACE FUNCTION _log_lost_worker(p_job bigint, p_task integer)
RETURNS void
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
AS $$
DECLARE
    v_job _jobs := _own_job(p_job);
    v_task _tasks := (SELECT t FROM _tasks AS t WHERE (job_id, task, taken_by) = (p_job, p_task, pg_backend_pid()));
    v_hint text;
BEGIN
    IF v_task.step IS DISTINCT FROM '_load_task' THEN
        RETURN;
    END IF;
    PERFORM _list_batch(v_task);
    PERFORM _lock_hour(v_task.hour);
    BEGIN
        PERFORM _require_citus_workers();
    EXCEPTION WHEN connection_failure THEN
        GET STACKED DIAGNOSTICS v_hint = PG_EXCEPTION_HINT;
        PERFORM _log_failure(v_job, v_task.hour, SQLSTATE, SQLERRM, v_hint);
    END;
END
$$;
GRANT EXECUTE ON FUNCTION _log_lost_worker TO geotweets_operator;
