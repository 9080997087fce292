-- Starting the feeder takes longer than merging a small hour, so one COPY brings a batch of hours.

-- Adds a task for each of these hours. Its input is the hour's part of the listing.
CREATE OR REPLACE FUNCTION _queue_hours(p_job _jobs, p_step name, p_hours timestamp[])
RETURNS void
LANGUAGE plpgsql
SET plan_cache_mode = force_custom_plan
AS $$
DECLARE
    v_batch_bytes constant numeric := pg_size_bytes('160 MB');  -- As much as fits in temp_buffers.
BEGIN
    PERFORM _clear_staging();
    PERFORM _add_tasks(p_job.job_id, p_step, ARRAY(
        WITH sized AS (
            SELECT
                hour,
                jsonb_agg(l) FILTER (WHERE l.path IS NOT NULL) AS files,
                -- An empty hour takes as long as half a megabyte.
                500000 + coalesce(sum(_text_bytes(path, size)), 0) AS bytes
            FROM unnest(p_hours) AS hour LEFT JOIN pg_temp._listing AS l USING (hour)
            GROUP BY hour
        ), weighed AS (
            SELECT *, CASE WHEN bytes > v_batch_bytes / 2 THEN 1 ELSE bytes / v_batch_bytes END AS weight FROM sized
        )
        -- The number of batches is a multiple of the connections, and all weigh the same, so that all end together.
        SELECT ROW(
            floor(
                (sum(weight) OVER (ORDER BY hour) - weight / 2) / sum(weight) OVER ()
                * ceil(sum(weight) OVER () / p_job.connections) * p_job.connections
            ),
            hour, files, NULL
        )::_new_task
        FROM weighed
        ORDER BY hour  -- Neighbouring hours must wait for each other's insert, but rising ids are inserted faster.
    ));
END
$$;

-- Reads a task's hour together with the rest of its batch. False if the hour is no longer due.
CREATE OR REPLACE FUNCTION _stage_batch(p_job _jobs, p_task _tasks)
RETURNS boolean
LANGUAGE plpgsql
AS $$
BEGIN
    PERFORM _list_batch(p_task);
    IF NOT _is_still_due(p_job, p_task.hour) THEN
        RETURN FALSE;
    ELSIF NOT EXISTS (SELECT FROM pg_temp._fed_files WHERE hour_number = _hour_number(p_task.hour)) THEN
        BEGIN
            PERFORM _stage_hours(array_agg(hour))
            FROM _tasks
            WHERE (job_id, state, batch) = (p_task.job_id, 'taken', p_task.batch) AND _is_still_due(p_job, hour);
        EXCEPTION WHEN OTHERS THEN
            NULL;  -- load_hour then reads the hour alone, and a lasting fault fails that hour only.
        END;
    END IF;
    RETURN TRUE;
END
$$;

-- The caller listed the data folder once, for all its connections. This takes over a batch's part of that.
CREATE OR REPLACE FUNCTION _list_batch(p_task _tasks)
RETURNS void
LANGUAGE plpgsql
AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM pg_temp._listing WHERE hour = p_task.hour) THEN
        INSERT INTO pg_temp._listing
        SELECT listed.*
        FROM _tasks AS t, jsonb_populate_recordset(NULL::pg_temp._listing, t.input) AS listed
        WHERE (t.job_id, t.state, t.batch) = (p_task.job_id, 'taken', p_task.batch)
            AND NOT EXISTS (SELECT FROM pg_temp._listing AS l WHERE l.hour = t.hour OFFSET 0);
    END IF;
END
$$;
