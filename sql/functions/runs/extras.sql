-- Only a reprocess clears away what came from no file.

-- A stage: clears away rows and exports that came from no file.
CREATE OR REPLACE FUNCTION _remove_extras(p_job _jobs)
RETURNS void
LANGUAGE plpgsql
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
        PERFORM _note_changes();
        PERFORM _apply_changes();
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
