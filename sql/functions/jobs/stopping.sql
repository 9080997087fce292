-- A job stops before a disk is full, and when its tasks keep failing. Running tasks finish, and no other begins.

-- Where room meets a job: stops it unless the disks have room for its running tasks and this batch.
CREATE OR REPLACE FUNCTION _has_room(p_job bigint, p_batch integer)
RETURNS boolean
LANGUAGE plpgsql
AS $$
DECLARE
    v_short text;
BEGIN
    -- While a task runs, the staging and the WAL each take about as much again as its rows.
    SELECT _short_disks(jsonb_build_object(
        'final_db', sum(db_bytes), 'staging', sum(db_bytes), 'WAL', sum(db_bytes), 'exports', sum(export_bytes)
    ))
    INTO v_short
    FROM (
        SELECT state, db_bytes, export_bytes FROM _tasks WHERE (job_id, state) = (p_job, 'taken')
        UNION ALL
        SELECT state, db_bytes, export_bytes FROM _tasks WHERE (job_id, state, batch) = (p_job, 'waiting', p_batch)
    ) AS running
    HAVING count(db_bytes) FILTER (WHERE state = 'waiting') > 0;

    UPDATE _jobs
    SET
        stopped_because = v_short,
        stop_hint = 'Make room, or lower settings.min_free_gb, and call again. Finished work stays.'
    WHERE job_id = p_job AND v_short IS NOT NULL;
    RETURN v_short IS NULL;
END
$$;

-- Counts the failures in a row, on whichever connections. True once the job is stopped.
CREATE OR REPLACE FUNCTION _count_failures(p_job bigint, p_has_failed boolean)
RETURNS boolean
LANGUAGE sql
AS $$
    UPDATE _jobs SET failures_in_a_row = CASE WHEN p_has_failed THEN failures_in_a_row + 1 ELSE 0 END
    WHERE job_id = p_job;
    UPDATE _jobs
    SET
        stopped_because = format('%s hours in a row failed for a cause that is not their files''', failures_in_a_row),
        stop_hint = 'Remove the cause, and call again. Finished work stays.'
    WHERE job_id = p_job AND failures_in_a_row >= 20 AND stopped_because IS NULL;
    SELECT p_has_failed AND stopped_because IS NOT NULL FROM _jobs WHERE job_id = p_job;
$$;

-- Words the error of a job that was stopped with tasks left.
CREATE OR REPLACE FUNCTION _note_stop(p_job _jobs)
RETURNS void
LANGUAGE plpgsql
AS $$
DECLARE
    v_problem text;
BEGIN
    SELECT
        format(
            'stopped with %s of %s %s left: %s', count(*), split_part(max(progress), '/', 2),
            CASE WHEN count(hour) > 0 THEN 'hours' ELSE 'tasks' END, p_job.stopped_because
        ) || concat(
            '. The rest needs about ' || pg_size_pretty(sum(coalesce(db_growth, db_bytes))) || ' in the database',
            ' and ' || pg_size_pretty(nullif(sum(coalesce(export_growth, export_bytes)), 0)) || ' for exports'
        )
    INTO v_problem
    FROM _tasks
    WHERE job_id = p_job.job_id AND state < 'done';

    INSERT INTO _history (action, detail, hint) VALUES ('stop', v_problem, p_job.stop_hint);
    PERFORM _note_problem(p_job.job_id, v_problem, p_job.stop_hint);
    PERFORM _note_unfinished_hours(p_job.job_id);
END
$$;

-- Fails if indexing this partition would take a disk below min_free_gb.
CREATE OR REPLACE FUNCTION _require_room_for_index(p_partition regclass)
RETURNS void
LANGUAGE plpgsql
AS $$
DECLARE
    -- An index takes at most this share of its table, and as much again for its sort and for its WAL.
    v_share numeric := (SELECT CASE WHEN index_words THEN 0.3 ELSE 0.1 END FROM settings);
    v_bytes bigint := _bytes_of(p_partition) * v_share;
    v_short text;
BEGIN
    PERFORM _prepare_staging();
    v_short := _short_disks(jsonb_build_object('final_db', v_bytes, 'staging', v_bytes, 'WAL', v_bytes), p_partition);
    IF v_short IS NOT NULL THEN
        RAISE 'stopped before indexing %: %. The rest needs up to %', p_partition, _for_client(v_short), (
            SELECT pg_size_pretty(round(_bytes_of(VARIADIC array_agg(DISTINCT partition)) * v_share))
            FROM _missing_indexes()
        )
        USING ERRCODE = 'GT001',
            HINT = 'Make room, or lower settings.min_free_gb, and call again. Finished work stays.';
    END IF;
END
$$;

-- Names the disks that would fall below min_free_gb. p_needs has the bytes for those things of _disks that count.
CREATE OR REPLACE FUNCTION _short_disks(p_needs jsonb, p_rows regclass DEFAULT NULL)
RETURNS text
LANGUAGE sql
SET search_path FROM CURRENT
AS $$
    SELECT string_agg(format(
        'the disk of %s (%s) has %s free, and needs %s for the work and %s for min_free_gb',
        folder, array_to_string(holds, ', '), pg_size_pretty(free), pg_size_pretty(needed), pg_size_pretty(reserve)
    ), '; ')
    FROM
        _disks(p_rows),
        (SELECT round(min_free_gb * pg_size_bytes('1 GB')) FROM settings) AS s (reserve),
        LATERAL (SELECT round(share * sum((p_needs ->> what)::numeric)) FROM unnest(holds) AS what) AS n (needed)
    WHERE free < reserve + needed;
$$;

-- Each disk that a load writes to, and its share of which of final_db, staging, WAL and exports. Or for a partition.
CREATE OR REPLACE FUNCTION _disks(p_rows regclass DEFAULT NULL)
RETURNS TABLE (folder text, free bigint, holds text[], share numeric, citus_worker text)
LANGUAGE sql
SET search_path FROM CURRENT
AS $$
    WITH places (place, what, path) AS (
        -- A program starts in the server's data directory, where each tablespace has a link.
        SELECT
            place, what,
            CASE WHEN t.spcname = 'pg_default' THEN 'base' ELSE 'pg_tblspc/' || t.oid END
        FROM pg_database AS d
        CROSS JOIN pg_class AS c
        CROSS JOIN LATERAL (
            VALUES
                (1, 'final_db', coalesce(nullif(c.reltablespace, 0), d.dattablespace)),
                (2, 'staging', d.dattablespace)
        ) AS stored (place, what, tablespace)
        JOIN pg_tablespace AS t ON t.oid = stored.tablespace
        WHERE d.datname = current_database() AND c.oid = coalesce(p_rows, 'final_db'::regclass)
        UNION ALL
        SELECT 3, 'WAL', 'pg_wal'
        UNION ALL
        SELECT 4, 'exports', output_dir FROM settings WHERE export_format <> 'off'
    )
    (
        SELECT (array_agg(found.folder ORDER BY place))[1], min(found.free), array_agg(what ORDER BY place), 1, NULL
        FROM jsonb_to_recordset(_ask_program(VARIADIC 'disks'::text || ARRAY(SELECT DISTINCT path FROM places)))
            AS found (path text, folder text, device text, free bigint)
        JOIN places USING (path)
        WHERE what <> 'final_db' OR NOT _is_distributed()
        GROUP BY found.device
        ORDER BY min(place)
    )
    UNION ALL
    SELECT 'Citus worker ' || name, free, '{final_db, WAL}', share, name FROM _citus_disks();
$$;
