-- The job of a verify, or of the preview of a reprocess. Its tasks change nothing, and write to _findings.

-- A stage. It comes first, so that a call which fails leaves no findings of an earlier one.
CREATE OR REPLACE FUNCTION _drop_findings(p_job _jobs)
RETURNS void
LANGUAGE plpgsql
AS $$
BEGIN
    IF _owns_temp(p_job.kind || '_findings') THEN
        EXECUTE format('DROP TABLE pg_temp.%I', p_job.kind || '_findings');
    END IF;
END
$$;

CREATE OR REPLACE FUNCTION _queue_audit(p_job _jobs)
RETURNS void
LANGUAGE plpgsql
AS $$
BEGIN
    IF p_job.arguments @> '{"checksums": true}' THEN
        PERFORM _queue_checksums(p_job);
        RETURN;
    END IF;

    -- Extra rows may lie in hours without files, so each month gets a task that looks for them.
    -- These go first, as the last task would leave the other connections idle.
    PERFORM _add_tasks(p_job.job_id, '_audit_month', ARRAY(
        SELECT ROW(
            NULL, NULL, jsonb_build_array(since, lead(since, 1, upper(p_job.span)) OVER (ORDER BY since)), NULL
        )::_new_task
        FROM (
            SELECT lower(p_job.span)
            UNION
            SELECT id_time(lower(ids)) FROM _partitions() WHERE id_time(lower(ids)) <@ p_job.span
        ) AS starts (since)
    ));
    PERFORM _list_files(p_job.span);
    PERFORM _queue_hours(p_job, '_audit_hour', _due_hours(p_job));
END
$$;

-- A step: names the extra rows of a month, or for a preview counts them.
CREATE OR REPLACE FUNCTION _audit_month(p_task _tasks)
RETURNS _outcome
LANGUAGE plpgsql
AS $$
DECLARE
    v_is_preview boolean := (_current_job()).kind = 'preview';
BEGIN
    INSERT INTO _findings
    SELECT p_task.job_id, p_task.task, jsonb_build_object('hour', hour) || CASE
        WHEN v_is_preview THEN jsonb_build_object('added', 0, 'changed', 0, 'removed', count(*))
        ELSE jsonb_build_object(
            'problem', 'extra row', 'subject', min(id)::text, 'detail', 'no file and no import has it'
        )
    END
    FROM
        _extra_rows(tsrange((p_task.input ->> 0)::timestamp, (p_task.input ->> 1)::timestamp)) AS id,
        date_trunc('hour', id_time(id)) AS hour
    GROUP BY hour, CASE WHEN NOT v_is_preview THEN id END;
    RETURN NULL;
END
$$;

-- A step: looks at one hour under its lock, and then undoes all that this did.
CREATE OR REPLACE FUNCTION _audit_hour(p_task _tasks, OUT outcome _outcome)
LANGUAGE plpgsql
SET extra_float_digits = 1
AS $$
DECLARE
    v_job _jobs := _current_job();
    v_found jsonb[];
BEGIN
    PERFORM _stage_batch(v_job, p_task) WHERE p_task.input IS NOT NULL;
    BEGIN
        PERFORM _lock_and_relist_hour(p_task);
        IF v_job.kind = 'preview' THEN
            v_found := ARRAY[_preview_hour(p_task.hour)];
        ELSE
            v_found := ARRAY(SELECT to_jsonb(f) FROM _hour_findings(p_task.hour) AS f);
            outcome.news := _hour_label(p_task.hour) || ' checked';
        END IF;
        PERFORM _roll_back();
    EXCEPTION WHEN SQLSTATE 'GT099' THEN
        INSERT INTO _findings
        SELECT p_task.job_id, p_task.task, unnest(v_found) || jsonb_build_object('hour', p_task.hour);
    END;
END
$$;

-- The listing dates from the start of the job, so a merge since then calls for a new one.
CREATE OR REPLACE FUNCTION _lock_and_relist_hour(p_task _tasks)
RETURNS void
LANGUAGE plpgsql
AS $$
BEGIN
    PERFORM _lock_hour(p_task.hour);
    PERFORM _list_files(_hour_span(hour))
    FROM _hours WHERE hour = p_task.hour AND merged_at >= (_current_job()).started_at;
END
$$;

-- Plans the reprocess of one hour, against final_db as it is now.
CREATE OR REPLACE FUNCTION _preview_hour(p_hour timestamp)
RETURNS jsonb
LANGUAGE plpgsql
AS $$
BEGIN
    CALL merge_hour(p_hour);
    PERFORM _refuse_losses(p_hour, p_reprocess => TRUE);
    PERFORM _erase_forgotten_and_plan(p_hour);
    RETURN (SELECT to_jsonb(c) FROM pg_temp._change_counts AS c);
EXCEPTION WHEN SQLSTATE 'GT002' OR SQLSTATE 'GT003' THEN
    RETURN jsonb_build_object('error', SQLERRM);
END
$$;

-- The last stage. A procedure can return no rows, so they go to verify_findings or preview_findings.
CREATE OR REPLACE FUNCTION _keep_findings(p_job _jobs)
RETURNS void
LANGUAGE plpgsql
AS $$
DECLARE
    v_table name := p_job.kind || '_findings';
    v_rows bigint;
BEGIN
    EXECUTE format('CREATE TEMP TABLE %I AS SELECT * FROM %I($1)', v_table, '_' || v_table) USING p_job;
    GET DIAGNOSTICS v_rows = ROW_COUNT;
    EXECUTE format('GRANT SELECT ON pg_temp.%I TO geotweets_operator', v_table);
    RAISE NOTICE 'rows in %: %', v_table, v_rows;
END
$$;

CREATE OR REPLACE FUNCTION _verify_findings(p_job _jobs)
RETURNS TABLE (hour timestamp, problem text, subject text, detail text)
LANGUAGE sql
AS $$
    SELECT f.*
    FROM _findings, jsonb_to_record(finding) AS f (hour timestamp, problem text, subject text, detail text)
    WHERE job_id = p_job.job_id
    UNION ALL
    SELECT NULL, * FROM _ledger_findings(p_job)
    UNION ALL
    SELECT hour, 'extra export', path, 'its hour has no files' FROM _extra_exports(p_job)
    WHERE NOT p_job.arguments @> '{"checksums": true}'
    ORDER BY 1, 3, 2, 4;
$$;

CREATE OR REPLACE FUNCTION _preview_findings(p_job _jobs)
RETURNS TABLE (hour timestamp, added bigint, changed bigint, removed bigint, error text)
LANGUAGE sql
AS $$
    SELECT
        hour,
        CASE WHEN max(error) IS NULL THEN sum(added)::bigint END,
        CASE WHEN max(error) IS NULL THEN sum(changed)::bigint END,
        CASE WHEN max(error) IS NULL THEN sum(removed)::bigint END,
        max(error)
    FROM _findings,
        jsonb_to_record(finding) AS (hour timestamp, added bigint, changed bigint, removed bigint, error text)
    WHERE job_id = p_job.job_id
    GROUP BY hour
    ORDER BY hour;
$$;
