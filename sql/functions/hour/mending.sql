-- What only a reprocess does: it gives up hours without files, and clears away what came from no file.

-- Where mending meets an hour. An unfinished hour whose files are gone stays so, until a reprocess clears it.
CREATE OR REPLACE FUNCTION _settle_empty_hour(p_hour timestamp, p_reprocess boolean)
RETURNS void
LANGUAGE plpgsql
AS $$
DECLARE
    v_last _hours := (SELECT h FROM _hours AS h WHERE hour = p_hour);
    v_withdraws boolean := p_reprocess AND EXISTS (SELECT FROM _files WHERE hour = p_hour AND _is_hidden(path));
BEGIN
    IF v_last.error IS NULL AND NOT v_withdraws THEN
        RETURN;
    ELSIF NOT p_reprocess THEN
        -- They may lie on a disk that is not mounted, so their going mends nothing.
        RAISE 'its files are gone, and their last version was never loaded' USING
            ERRCODE = CASE v_last.state WHEN 'held' THEN 'GT003' ELSE 'GT002' END,
            HINT = format(
                'Put sound ones back, or CALL %I.reprocess_hour(%L) to give the hour up.',
                current_schema(), _hour_label(p_hour)
            );
    END IF;

    PERFORM _plan_hour(p_hour, 'reprocess');
    PERFORM _apply_plan();
    DELETE FROM _files WHERE hour = p_hour;
    DELETE FROM _hours WHERE hour = p_hour;
    DELETE FROM _owed_exports WHERE hour = p_hour;
    INSERT INTO _history (action, hour, state, added, changed, removed, detail, pid)
    SELECT
        'reprocess', p_hour, 'cleared', added, changed, removed,
        CASE
            WHEN v_withdraws THEN format('its files no longer count; %s changed, %s removed', changed, removed)
            ELSE 'it has no files and no tweets'
        END,
        coalesce((_current_job()).pid, pg_backend_pid())
    FROM pg_temp._change_counts;
    PERFORM _unstage_hour();
    PERFORM _check_files_and('outdate', p_hour, '[]') WHERE v_withdraws;
END
$$;

-- A stage: clears away rows and exports that came from no file.
CREATE OR REPLACE FUNCTION _remove_extras(p_job _jobs)
RETURNS void
LANGUAGE plpgsql
SET work_mem = '64MB'
AS $$
DECLARE
    v_ids bigint[] := ARRAY(SELECT _extra_rows(p_job.span));
    v_news text;
    v_export record;
BEGIN
    IF v_ids <> '{}' THEN
        PERFORM _lock_buckets(ARRAY(SELECT DISTINCT _id_bucket(unnest(v_ids))));
        PERFORM _lock_table('final_db', 'ROW EXCLUSIVE');
        PERFORM _clear_staging();
        -- Look again under the lock: a file may have claimed some of them meanwhile.
        INSERT INTO pg_temp._changes (change, message_id)
        SELECT 'remove', id FROM (SELECT _extra_rows(p_job.span) INTERSECT SELECT unnest(v_ids)) AS extra (id);
        PERFORM _apply_plan();
        INSERT INTO _history (action, removed, detail)
        SELECT 'remove', removed, format('removed %s rows of final_db that came from no file', removed)
        FROM pg_temp._change_counts
        RETURNING detail INTO v_news;
        RAISE NOTICE '%', v_news;
        TRUNCATE pg_temp._changes;
    END IF;

    -- Nothing could write such an export again, so it is only moved out of the way.
    FOR v_export IN SELECT * FROM _extra_exports(p_job) LOOP
        CONTINUE WHEN NOT _lock_hour(v_export.hour, p_wait => FALSE)
            OR EXISTS (SELECT FROM _files WHERE hour = v_export.hour);
        CONTINUE WHEN v_export.path NOT IN (SELECT path FROM _export_files(ARRAY[v_export.hour]));  -- Gone meanwhile.
        BEGIN
            PERFORM _run_program(_program('set_aside', v_export.path), 'rename an extra export');
            RAISE NOTICE 'renamed % to *.extra: its hour has no files', _for_client(v_export.path);
        EXCEPTION WHEN SQLSTATE 'GT004' THEN
            PERFORM _note_problem(p_job.job_id, SQLERRM, 'Remove the cause, and reprocess again.');
        END;
    END LOOP;
END
$$;

-- The ids of this time in final_db that no file and no import accounts for.
CREATE OR REPLACE FUNCTION _extra_rows(p_span tsrange)
RETURNS SETOF bigint
LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_custom_plan
AS $$
DECLARE
    v_from bigint := first_id_at(lower(p_span));
    v_last bigint := _last_id_before(upper(p_span));
    v_to bigint;
    v_known bigint[];
BEGIN
    -- Some minutes of ids at a time, which bounds the memory, and skipping where there are none.
    LOOP
        v_from := (SELECT min(message_id) FROM final_db WHERE message_id BETWEEN v_from AND v_last);
        EXIT WHEN v_from IS NULL;
        v_to := least(v_from | (1::bigint << 41) - 1, v_last);
        v_known := ARRAY(
            SELECT unnest(ids) FROM _file_ids WHERE bucket BETWEEN _id_bucket(v_from) AND _id_bucket(v_to)
        );
        RETURN QUERY
        SELECT message_id FROM (SELECT message_id FROM final_db WHERE message_id BETWEEN v_from AND v_to OFFSET 0) AS f
        WHERE coalesce(message_id <> ALL (v_known), FALSE);  -- coalesce spares the planner an estimate for each id.
        EXIT WHEN v_to = v_last;
        v_from := v_to + 1;
    END LOOP;
END
$$;

-- The exports of a job's hours that have no files, listed or logged.
CREATE OR REPLACE FUNCTION _extra_exports(p_job _jobs)
RETURNS TABLE (hour timestamp, path text)
LANGUAGE sql
AS $$
    SELECT e.hour, e.path
    FROM _export_files(
        CASE WHEN upper(p_job.span) - lower(p_job.span) < interval '40 days' THEN
            ARRAY(SELECT generate_series(lower(p_job.span), upper(p_job.span), interval '1 hour'))
        END
    ) AS e
    WHERE (SELECT export_format <> 'off' FROM settings) AND e.is_export AND e.hour <@ p_job.span
        AND NOT EXISTS (SELECT FROM _files AS f WHERE f.hour = e.hour)
        AND NOT EXISTS (
            SELECT FROM _tasks AS t WHERE (t.job_id, t.hour) = (p_job.job_id, e.hour) AND t.input IS NOT NULL
        );
$$;

-- A stage: drops the partition of the next month that lost rows, if it is empty. That locks final_db, so each
-- month has a short transaction of its own.
CREATE OR REPLACE FUNCTION _drop_emptied_partition(p_job _jobs)
RETURNS void
LANGUAGE plpgsql
SET lock_timeout = '500ms'  -- Tidying up is not worth a wait behind a DBA's DDL.
AS $$
DECLARE
    v_month date := (
        SELECT min(month) FROM _thinned_months WHERE (month <= (p_job.memo ->> 'month')::date) IS NOT TRUE
    );
    v_name name := _partition_name(v_month);
    v_busy regclass;
    v_obstacle text;
    v_has_lock boolean := FALSE;
BEGIN
    IF v_month IS NULL THEN
        RETURN;
    END IF;
    BEGIN
        -- An hour that still lists such an id has yet to be reprocessed.
        IF _is_empty_partition(v_month) AND NOT EXISTS (SELECT FROM _files_of_month(v_month)) THEN
            -- One that is made anew is unknown to the subscriptions, or not even published.
            v_obstacle := 'it is published by ' || _publications_of(_partition_of(v_month));
            IF v_obstacle IS NULL THEN
                SELECT * INTO v_busy, v_obstacle FROM _try_final_db('ACCESS EXCLUSIVE', _partition_of(v_month));
            END IF;
            v_has_lock := v_obstacle IS NULL;
            IF v_has_lock AND _is_empty_partition(v_month) THEN
                EXECUTE format('DROP TABLE %I', v_name);
                INSERT INTO _history (action, detail) VALUES ('drop', 'dropped the empty partition ' || v_name);
                RAISE NOTICE 'dropped the empty partition %', v_name;
            END IF;
        END IF;
        DELETE FROM _thinned_months
        WHERE ctid IN (SELECT ctid FROM _thinned_months WHERE month = v_month FOR UPDATE SKIP LOCKED)
            AND (v_has_lock OR NOT _is_empty_partition(v_month));
    EXCEPTION
        WHEN dependent_objects_still_exist THEN
            GET STACKED DIAGNOSTICS v_obstacle = PG_EXCEPTION_DETAIL;
        WHEN lock_not_available OR deadlock_detected THEN
            SELECT 'final_db'::regclass, 'final_db is in use' INTO v_busy, v_obstacle;
    END;

    IF v_obstacle IS NOT NULL THEN
        RAISE NOTICE 'left % for a later reprocess to drop, if it is empty: %', v_name, _for_client(v_obstacle);
    END IF;
    PERFORM _add_stages(p_job.job_id, '{_drop_emptied_partition}', jsonb_build_object('month', v_month))
    WHERE v_busy IS DISTINCT FROM 'final_db'::regclass;
END
$$;

-- Whether a month has a partition without a row.
CREATE OR REPLACE FUNCTION _is_empty_partition(p_month date)
RETURNS boolean
LANGUAGE plpgsql
AS $$
DECLARE
    v_name name := _partition_name(p_month);
    v_is_empty boolean;
BEGIN
    PERFORM _lock_table('final_db', 'ACCESS SHARE');  -- So nobody drops the partition meanwhile.
    IF NOT _is_partition(v_name) THEN
        RETURN FALSE;
    END IF;
    EXECUTE format('SELECT NOT EXISTS (SELECT 1 FROM %I LIMIT 1)', v_name) INTO v_is_empty;
    RETURN v_is_empty;
END
$$;
