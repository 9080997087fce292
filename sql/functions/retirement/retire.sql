-- The job of retire_month. It reads every file of the month again, and drops the partition only if they give
-- each of its rows. Until that last stage it changes nothing.

CREATE OR REPLACE FUNCTION _start_retirement(p_job _jobs)
RETURNS void
LANGUAGE plpgsql
AS $$
DECLARE
    v_day date := (p_job.arguments ->> 'month')::date;
    v_month date := _month_of_day(v_day);
    v_span tsrange := tsrange(v_month, v_month + interval '1 month');
    v_file_ids integer[];
BEGIN
    IF EXISTS (SELECT FROM _retired_months WHERE month = v_month) THEN
        RAISE NOTICE '% is retired already', to_char(v_month, 'YYYY-MM');
        PERFORM _skip_stages(p_job.job_id);
        RETURN;
    END IF;
    PERFORM _partition_to_retire(least(v_day, v_month));  -- So a refusal of 2009-05 names that month.
    RAISE NOTICE 'the delivered files will be the only source of the tweets of %, so each is read first',
        to_char(v_month, 'YYYY-MM');

    v_file_ids := ARRAY(SELECT _files_of_month(v_month));
    PERFORM _list_files(range_merge(_hours_of_month(v_month)));
    PERFORM _refuse_retirement(v_month, gone, 'Put it back.')
    FROM _gone_file(v_month, v_file_ids) AS gone WHERE gone IS NOT NULL;

    PERFORM _add_tasks(p_job.job_id, '_refuse_extra_rows', ARRAY(
        SELECT ROW(NULL, NULL, to_jsonb(v_month + days), NULL)::_new_task
        FROM generate_series(0, upper(v_span)::date - v_month - 1) AS days
    ));
    PERFORM _queue_hours(p_job, '_vouch_for_hour', ARRAY(
        SELECT hour FROM _files WHERE file_id = ANY (v_file_ids)
        UNION
        SELECT hour FROM _pending() WHERE hour <@ v_span
    ));
    PERFORM _add_to_memo(p_job.job_id, jsonb_build_object('month', v_month));
END
$$;

-- A month's partition, unless the database shows why it must stay.
CREATE OR REPLACE FUNCTION _partition_to_retire(p_month date)
RETURNS regclass
LANGUAGE plpgsql
AS $$
DECLARE
    v_partition regclass := _partition_of(p_month);
BEGIN
    IF first_id_at(p_month) = 0 THEN
        PERFORM _refuse_retirement(
            p_month, 'the months up to November 2010 share one partition', 'Retire a later month.'
        );
    ELSIF p_month + interval '1 month' > _utc(now()) THEN
        PERFORM _refuse_retirement(p_month, 'it is not over', 'Retire an earlier month.');
    END IF;

    PERFORM _refuse_retirement(p_month, problem, fix) FROM missing_months(p_month, p_month) WHERE month = p_month;
    IF v_partition IS NULL THEN
        PERFORM _refuse_retirement(p_month, 'final_db has no partition for it', 'There is nothing to free.');
    END IF;

    PERFORM _refuse_retirement(
        p_month, 'it has rows imported from ' || string_agg(path, ', ' ORDER BY path),
        'A restore reads only files, which may lack some of them. If yours have them all, backfill a new schema '
        'without the import: its months can be retired.'
    )
    FROM _files
    WHERE feed = 'import' AND file_id IN (SELECT _files_of_month(p_month))
    HAVING count(*) > 0;

    PERFORM _refuse_retirement(
        p_month, format('it is published for logical replication, by %s, and the drop would reach no replica', names),
        'Take final_db out of the publication first. A replica would keep erased tweets, and halt at a restore.'
    )
    FROM _publications_of(v_partition) AS names WHERE names IS NOT NULL;

    PERFORM _refuse_retirement(
        p_month,
        format('these depend on %s: %s', v_partition, string_agg(DISTINCT pg_describe_object(classid, objid, 0), ', ')),
        'Drop them, or have them use final_db.'
    )
    FROM pg_depend AS d
    WHERE deptype = 'n'
        AND (refclassid, refobjid) IN (
            VALUES ('pg_class'::regclass::oid, v_partition::oid),
            ('pg_type'::regclass, (SELECT reltype FROM pg_class WHERE oid = v_partition))
        )
        -- Its own constraints, triggers and policies go with it.
        AND NOT EXISTS (
            SELECT FROM pg_depend AS own
            WHERE (own.classid, own.objid, own.refobjid) = (d.classid, d.objid, v_partition) AND own.deptype = 'a'
        )
    HAVING count(*) > 0;
    RETURN v_partition;
END
$$;

-- A step: fails if a day has a row that no file could bring back.
CREATE OR REPLACE FUNCTION _refuse_extra_rows(p_task _tasks)
RETURNS _outcome
LANGUAGE plpgsql
AS $$
DECLARE
    v_day date := (p_task.input ->> 0)::date;
BEGIN
    PERFORM _refuse_retirement(
        _month_of_day(v_day),
        format('tweet %s came from no file', id),
        format('Save such rows elsewhere. Then CALL %I.reprocess(%L) removes them.', current_schema(), v_day)
    )
    FROM _extra_rows(_day_span(v_day, v_day)) AS id;
    RETURN NULL;
END
$$;

-- A step: reads an hour again, and fails unless that gives the month's rows. It outputs what it saw.
CREATE OR REPLACE FUNCTION _vouch_for_hour(p_task _tasks, OUT outcome _outcome)
LANGUAGE plpgsql
SET extra_float_digits = 1
AS $$
DECLARE
    v_month date := ((_current_job()).memo ->> 'month')::date;
    v_hint text;
BEGIN
    PERFORM _stage_batch(_current_job(), p_task) WHERE p_task.input IS NOT NULL;
    BEGIN
        PERFORM _lock_and_relist_hour(p_task);
        PERFORM _list_files(_hour_span(p_task.hour)) WHERE p_task.input IS NULL;
        CALL merge_hour(p_task.hour);
        PERFORM _refuse_losses(p_task.hour, p_reprocess => FALSE);

        outcome.output := jsonb_build_object(
            'file_ids', ARRAY(SELECT file_id FROM _files WHERE hour = p_task.hour),
            'files', ARRAY(
                SELECT jsonb_build_object('path', path, 'size', size, 'mtime_ns', mtime_ns)
                FROM pg_temp._staged_files WHERE NOT missing
            ),
            'buckets', ARRAY(SELECT b FROM _staged_buckets(v_month) AS b)
        );
        PERFORM _refuse_retirement(
            v_month,
            format('the files of %s do not give the stored tweet %s: %s', _hour_label(p_task.hour), subject, detail),
            format(
                'If the files are right, CALL %I.reprocess_hour(%L). `geotweets verify` lists every difference.',
                current_schema(), _hour_label(p_task.hour)
            )
        )
        FROM _row_findings(p_task.hour), _month_ids(v_month)
        WHERE subject::bigint BETWEEN lowest AND highest;
        outcome.news := format('%s checked (%s)', _hour_label(p_task.hour), p_task.progress);
        PERFORM _roll_back();
    EXCEPTION
        WHEN SQLSTATE 'GT099' THEN
            RETURN;
        WHEN SQLSTATE 'GT002' OR SQLSTATE 'GT003' THEN
            GET STACKED DIAGNOSTICS v_hint = PG_EXCEPTION_HINT;
            PERFORM _refuse_retirement(v_month, SQLERRM, v_hint);
    END;
END
$$;

-- The last stage. It comes again if final_db was busy, or if more hours must be checked first.
CREATE OR REPLACE FUNCTION _drop_checked_month(p_job _jobs)
RETURNS void
LANGUAGE plpgsql
AS $$
DECLARE
    v_month date := (p_job.memo ->> 'month')::date;
    v_partition regclass;
    v_news text;
BEGIN
    PERFORM _refuse_files_changed_since_check(p_job.job_id, v_month);
    PERFORM _lock_metrics();  -- Every call that retires or reopens a month takes it.
    IF EXISTS (SELECT FROM _retired_months WHERE month = v_month) THEN
        RETURN;
    ELSIF NOT _await_final_db(p_job, 'ACCESS EXCLUSIVE', _partition_of(v_month)) THEN
        RETURN;
    END IF;

    v_partition := _partition_to_retire(v_month);
    IF _queue_unchecked_hours(p_job.job_id, v_month) THEN
        PERFORM _repeat_stages(p_job.job_id, '{_note_retiring_authors, _drop_checked_month}');
        RETURN;
    END IF;

    v_news := format('retired %s: dropped %s', to_char(v_month, 'YYYY-MM'), v_partition);
    IF pg_relation_size(v_partition) > 0 THEN  -- On a cluster, the rows lie elsewhere.
        v_news := v_news || ', which freed ' || pg_size_pretty(pg_total_relation_size(v_partition));
    END IF;
    EXECUTE format('DROP TABLE %s', v_partition);

    INSERT INTO _retired_months VALUES (v_month);
    INSERT INTO _retired_buckets
    SELECT DISTINCT seen.*
    FROM _tasks, jsonb_populate_recordset(NULL::_retired_buckets, output -> 'buckets') AS seen
    WHERE job_id = p_job.job_id;
    INSERT INTO _history (action, state, detail) VALUES ('retire', 'done', v_news);
    RAISE NOTICE '%', _for_client(v_news);
END
$$;

-- The check may take hours, so the files get a last look.
CREATE OR REPLACE FUNCTION _refuse_files_changed_since_check(p_job bigint, p_month date)
RETURNS void
LANGUAGE plpgsql
AS $$
BEGIN
    PERFORM _clear_staging();
    PERFORM _list_files(range_merge(_hours_of_month(p_month)));
    PERFORM _refuse_retirement(
        p_month, format('%s has changed or gone since it was checked', seen.path), 'Run its day, and call again.'
    )
    FROM _tasks AS t, jsonb_to_recordset(t.output -> 'files') AS seen (path text, size bigint, mtime_ns bigint)
    WHERE t.job_id = p_job
        AND NOT EXISTS (
            SELECT FROM pg_temp._listing AS l
            WHERE (l.hour, l.path) = (t.hour, seen.path)
                AND _is_same_version((l.size, l.mtime_ns, NULL), (seen.size, seen.mtime_ns, NULL))
        )
        -- An hour that was loaded again meanwhile gets another check.
        AND t.output -> 'file_ids' @> to_jsonb(ARRAY(SELECT file_id FROM _files AS f WHERE f.hour = t.hour))
        AND t.hour <@ (SELECT _hours_of_month(p_month));
END
$$;

-- Adds a task for each hour that was loaded since it was checked, or since the job began. False if there is none.
CREATE OR REPLACE FUNCTION _queue_unchecked_hours(p_job bigint, p_month date)
RETURNS boolean
LANGUAGE sql
AS $$
    -- A file that is merged again gets another id.
    SELECT _add_tasks(p_job, '_vouch_for_hour', ARRAY(
        SELECT DISTINCT ROW(NULL, hour, NULL, NULL)::_new_task FROM _files WHERE file_id IN (
            SELECT _files_of_month(p_month)
            EXCEPT
            SELECT jsonb_array_elements(output -> 'file_ids')::integer FROM _tasks WHERE job_id = p_job
        )
    ));
    SELECT EXISTS (SELECT FROM _tasks WHERE job_id = p_job AND state = 'waiting');
$$;

-- Ends retire_month, which until its last step has changed nothing.
CREATE OR REPLACE FUNCTION _refuse_retirement(p_month date, p_cause text, p_hint text)
RETURNS void
LANGUAGE plpgsql
AS $$
BEGIN
    RAISE 'cannot retire %: %', to_char(p_month, 'YYYY-MM'), _for_client(p_cause)
        USING ERRCODE = 'object_not_in_prerequisite_state', HINT = _for_client(p_hint);
END
$$;

-- A stage of retire_month. It comes before the last, which keeps out readers and so must be quick.
CREATE OR REPLACE FUNCTION _note_retiring_authors(p_job _jobs)
RETURNS void
LANGUAGE plpgsql
SET enable_hashagg = off  -- It would hold all the month's ids in memory.
SET plan_cache_mode = force_custom_plan
AS $$
DECLARE
    v_month date := (p_job.memo ->> 'month')::date;
    v_lowest bigint := (_month_ids(v_month)).lowest;
    v_highest bigint := (_month_ids(v_month)).highest;
BEGIN
    PERFORM _lock_table('final_db', 'ACCESS SHARE');  -- No other call retires the month meanwhile.
    IF NOT EXISTS (SELECT FROM _retired_months WHERE month = v_month) THEN
        DELETE FROM _retired_authors WHERE month = v_month;
        INSERT INTO _retired_authors
        SELECT v_month, (user_id || '') COLLATE "C", array_agg(message_id)  -- Citus fails on a mere cast.
        FROM final_db
        WHERE message_id BETWEEN v_lowest AND v_highest AND _may_be_user_id(user_id)
        GROUP BY 2;
    END IF;
END
$$;
