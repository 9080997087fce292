-- The job of run_day, run_range, reprocess and restore_month: its stages in order, and then its task, one hour.

-- Checks the export folder, lists the data folder, and tells of anything odd.
CREATE OR REPLACE FUNCTION _start_run(p_job _jobs)
RETURNS void
LANGUAGE plpgsql
AS $$
DECLARE
    v_found record;
BEGIN
    PERFORM _list_files(p_job.span);
    -- A draft whose hour nobody holds was left by a backend that has ended.
    PERFORM _discard_draft(hour) FROM unnest(_require_export_folder()) AS hour WHERE _lock_hour(hour, p_wait => FALSE);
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
SET enable_nestloop = on  -- Ends the SET LOCAL below.
AS $$
DECLARE
    v_hours timestamp[] := _due_hours(p_job);
BEGIN
    IF v_hours = '{}' THEN
        IF EXISTS (SELECT FROM pg_temp._listing WHERE hour IS NOT NULL) THEN
            RAISE NOTICE 'nothing new: all % files are loaded', (SELECT count(hour) FROM pg_temp._listing);
        END IF;
    ELSIF NOT _hash_first(p_job) THEN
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

-- An unfinished hour, or a month that final_db lacks, makes the run end in an error.
CREATE OR REPLACE FUNCTION _finish_loading(p_job _jobs)
RETURNS void
LANGUAGE plpgsql
AS $$
BEGIN
    PERFORM _log_restored_months() WHERE EXISTS (SELECT FROM _refills);
    IF NOT _note_unfinished_hours(p_job.job_id) THEN
        PERFORM _report_missing_months(p_job);
    END IF;
END
$$;

-- The causes go in the message itself, which is the part that every client shows. False if there are none.
CREATE OR REPLACE FUNCTION _note_unfinished_hours(p_job bigint)
RETURNS boolean
LANGUAGE plpgsql
AS $$
BEGIN
    PERFORM _note_problem(
        p_job,
        concat_ws(
            chr(10),
            CASE max(total) WHEN 1 THEN '1 hour is unfinished:' ELSE max(total) || ' hours are unfinished:' END,
            string_agg(problem, chr(10) ORDER BY hour),
            CASE WHEN max(total) > count(*) THEN 'and more, which hour_status lists' END
        ),
        string_agg(DISTINCT hint, chr(10))
    )
    FROM (
        SELECT hour, problem, hint, count(*) OVER () AS total FROM _tasks
        WHERE job_id = p_job AND state > 'done' AND step = '_load_task'
        ORDER BY hour
        LIMIT 48
    ) AS shown
    HAVING count(*) > 0;
    RETURN FOUND;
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
