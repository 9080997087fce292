-- Merging imported rows, which rank below Salzburg's copies and above CGA's.

-- The step: merges the range of ids that _stage_old_rows has read.
CREATE OR REPLACE FUNCTION _import_task(p_task _tasks, OUT outcome _outcome)
LANGUAGE plpgsql
AS $$
DECLARE
    v_source text := (_current_job()).memo ->> 'source';
    v_lowest bigint := (p_task.input -> 0)::bigint;
    v_highest bigint := (p_task.input -> 1)::bigint;
BEGIN
    outcome.news := format(
        'imported tweets %s to %s; rows: %s', v_lowest, v_highest, (SELECT count(*) FROM pg_temp._old_rows)
    );
    PERFORM _import_staged(v_source);

    DELETE FROM _import_pieces WHERE job_id = p_task.job_id AND lowest BETWEEN v_lowest AND v_highest;
    -- Tasks end out of order, so a new start may repeat a few. That changes nothing.
    UPDATE _imports
    SET resume_after = greatest(resume_after, (SELECT min(lowest) - 1 FROM _import_pieces WHERE job_id = p_task.job_id))
    WHERE source = v_source;
END
$$;

-- Merges the staged rows of an old table, below Salzburg and above CGA.
CREATE OR REPLACE FUNCTION _import_staged(p_source text)
RETURNS void
LANGUAGE plpgsql
SET plan_cache_mode = force_custom_plan
AS $$
DECLARE
    v_file_id integer := (SELECT file_id FROM _files WHERE path = p_source AND feed = 'import');
    v_provenance _file_ids[];
    v_buckets bigint[];
    v_ends bigint[];
    v_has_repeats boolean;
BEGIN
    PERFORM _drop_forgotten_imports();
    SELECT
        array_agg(ROW(v_file_id, bucket, ids)::_file_ids), array_agg(bucket),
        array_agg(ids[1]) || array_agg(ids[cardinality(ids)]), bool_or(cardinality(ids) < rows)
    INTO v_provenance, v_buckets, v_ends, v_has_repeats
    FROM (
        SELECT _id_bucket(message_id), array_agg(DISTINCT message_id ORDER BY message_id), count(*)
        FROM pg_temp._old_rows
        GROUP BY 1
    ) AS staged (bucket, ids, rows);
    IF v_has_repeats THEN
        RAISE '% has tweet % more than once', p_source,
            (SELECT message_id FROM pg_temp._old_rows GROUP BY 1 HAVING count(*) > 1 ORDER BY 1 LIMIT 1)
            USING ERRCODE = 'unique_violation', HINT = 'Keep one copy of each, and import again.';
    END IF;

    PERFORM _lock_buckets(v_buckets);
    PERFORM _ensure_partitions(v_ends, p_may_refill => TRUE);
    PERFORM _guard_missing_month(month, p_may_refill => FALSE)
    FROM _retired_months WHERE month IN (SELECT date_trunc('month', id_time(unnest(v_ends))));
    PERFORM _contest_old_rows(p_source, v_buckets, min(id), max(id)) FROM unnest(v_ends) AS id;
    PERFORM _note_changes();
    PERFORM _apply_changes();
    INSERT INTO final_db SELECT * FROM pg_temp._old_rows;
    PERFORM _stamp_months(v_ends) WHERE FOUND;
    TRUNCATE pg_temp._old_rows, pg_temp._changes;

    INSERT INTO _file_ids
    SELECT * FROM unnest(v_provenance)
    ON CONFLICT (file_id, bucket) DO UPDATE
    SET ids = ARRAY(SELECT unnest(_file_ids.ids) UNION SELECT unnest(excluded.ids));
END
$$;

-- Leaves in _old_rows only what is new to the archive. The rest is a change, is set aside, or is there already.
CREATE OR REPLACE FUNCTION _contest_old_rows(p_source text, p_buckets bigint[], p_lowest bigint, p_highest bigint)
RETURNS void
LANGUAGE plpgsql
SET plan_cache_mode = force_custom_plan
SET enable_nestloop = off  -- The staging has no statistics.
AS $$
DECLARE
    v_outranked bigint[] := ARRAY(
        SELECT unnest(ids) FROM _file_ids JOIN _files USING (file_id)
        WHERE bucket = ANY (p_buckets) AND hour IS NOT NULL
            AND _precedence(feed, hour, path) < _precedence('import', NULL, p_source)
    );
BEGIN
    DELETE FROM _displaced_imports
    WHERE message_id BETWEEN p_lowest AND p_highest AND message_id IN (SELECT message_id FROM pg_temp._old_rows);

    IF EXISTS (SELECT 1 FROM final_db WHERE message_id BETWEEN p_lowest AND p_highest LIMIT 1) THEN
        WITH stored AS (
            DELETE FROM pg_temp._old_rows AS r
            USING _stored_rows(ARRAY(SELECT message_id FROM pg_temp._old_rows)) AS f
            WHERE f.message_id = r.message_id
            RETURNING r.message_id, ROW(r.*)::final_db AS tweet, ROW(r.*)::final_db *<> ROW(f.*)::final_db AS differs
        )
        INSERT INTO pg_temp._changes
        SELECT 'change', message_id, tweet FROM stored WHERE differs;  -- By bytes, since 0 equals -0.
    END IF;

    -- Against a file that outranks it, an imported row is only set aside.
    WITH changing AS (DELETE FROM pg_temp._changes WHERE message_id = ANY (v_outranked) RETURNING tweet),
    adding AS (DELETE FROM pg_temp._old_rows WHERE message_id = ANY (v_outranked) RETURNING *)
    INSERT INTO _displaced_imports SELECT (tweet).* FROM changing UNION ALL SELECT * FROM adding;
END
$$;

-- The stage after the tasks. Another import of this table then starts from the beginning.
CREATE OR REPLACE FUNCTION _finish_import(p_job _jobs)
RETURNS void
LANGUAGE sql
AS $$
    UPDATE _imports SET resume_after = NULL WHERE source = p_job.memo ->> 'source';
    UPDATE _files SET loaded_at = clock_timestamp() WHERE path = p_job.memo ->> 'source' AND feed = 'import';
    INSERT INTO _history (action, state, detail)
    SELECT 'import', 'done', 'imported ' || (p_job.memo ->> 'source') WHERE p_job.memo ? 'source';
$$;
