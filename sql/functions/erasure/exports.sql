-- The stage that takes what is forgotten out of the exports and the rejects.

CREATE OR REPLACE FUNCTION _queue_scrubbing(p_job _jobs)
RETURNS void
LANGUAGE plpgsql
AS $$
DECLARE
    v_is_asked boolean := EXISTS (SELECT FROM _requests_to_forget WHERE finished_at IS NULL);
    v_doubtful timestamp[];
BEGIN
    -- Every task reads the job's memo, so the listing leaves it.
    PERFORM _add_to_memo(p_job.job_id, '{"doubtful": null, "listed_after": null}');
    PERFORM _skip_stages(p_job.job_id, '{_queue_recount, _finish_recount}')
    FROM settings WHERE NOT (v_is_asked AND track_changes);
    IF NOT v_is_asked AND NOT EXISTS (SELECT FROM _unscrubbed_hours) THEN
        RETURN;
    END IF;
    PERFORM _queue_rejects(part::bigint[])
    FROM _requests_to_forget, _users_in_parts(request) AS part WHERE finished_at IS NULL AND user_ids > 0;
    PERFORM _lock_forgotten(p_alone => TRUE);  -- No export is renamed while we list them.
    -- The listing that a search for users has made still holds, unless an hour was merged since.
    IF (p_job.memo ->> 'listed_after')::bigint = (SELECT max(entry) FROM _history) THEN
        PERFORM _claim_folders_and_sync_ledger();
        v_doubtful := ARRAY(SELECT jsonb_array_elements_text(p_job.memo -> 'doubtful')::timestamp);
    ELSE
        v_doubtful := ARRAY(SELECT _doubtful_exports());
    END IF;

    PERFORM _add_tasks(p_job.job_id, '_scrub_hour', ARRAY(
        SELECT ROW(NULL, hour, to_jsonb(hour IN (SELECT unnest(v_doubtful))), NULL)::_new_task
        FROM (SELECT hour FROM _unscrubbed_hours UNION SELECT unnest(v_doubtful) WHERE v_is_asked) AS due
        ORDER BY hour
    ));
END
$$;

-- The hours with a file in the output folder that must be read to know its tweets.
CREATE OR REPLACE FUNCTION _doubtful_exports()
RETURNS SETOF timestamp
LANGUAGE plpgsql
AS $$
BEGIN
    PERFORM _claim_folders_and_sync_ledger();

    RETURN QUERY
    SELECT DISTINCT e.hour
    FROM _export_files() AS e
    LEFT JOIN _hours AS h USING (hour)
    -- Only an export that the last merge wrote is sure to hold nothing but what the provenance says.
    WHERE (e.is_export AND CASE
        -- Once it is filtered, only that version: an older one has come back from a backup.
        WHEN upper(h.filtered_during) > h.merged_at THEN e.written_at <@ h.filtered_during
        ELSE e.written_at BETWEEN h.merged_at - make_interval(secs => h.seconds + 0.1) AND h.merged_at
    END) IS NOT TRUE;
END
$$;

-- A step: takes what is forgotten out of an hour's rejects and exports.
CREATE OR REPLACE FUNCTION _scrub_hour(p_task _tasks, OUT outcome _outcome)
LANGUAGE plpgsql
AS $$
DECLARE
    v_is_doubtful boolean := p_task.input::boolean;
    v_ids bigint[];
    v_started timestamptz;
    v_rewritten bigint;
BEGIN
    PERFORM _lock_hour(p_task.hour);
    PERFORM _scrub_rejects(p_task.hour);

    BEGIN
        WITH taken AS (DELETE FROM _unscrubbed_hours WHERE hour = p_task.hour RETURNING ids)
        SELECT ARRAY(SELECT unnest(ids) FROM taken) INTO v_ids;
        IF v_is_doubtful THEN
            PERFORM _clear_staging();
            PERFORM _feed_exports(p_task.hour);
            v_ids := _banned_among(ARRAY(SELECT message_id FROM pg_temp._fed_rows));
            TRUNCATE pg_temp._fed_rows;
        ELSIF v_ids = '{}' THEN
            RETURN;
        END IF;

        v_started := clock_timestamp();
        PERFORM _filter_exports(p_task.hour, v_ids);
        UPDATE _hours SET filtered_during = tstzrange(v_started, greatest(v_started, clock_timestamp()))
        WHERE hour = p_task.hour AND NOT v_is_doubtful;

        SELECT count(*) INTO v_rewritten FROM _export_files(ARRAY[p_task.hour]) WHERE written_at >= v_started;
        UPDATE _requests_to_forget SET rewritten_exports = rewritten_exports + v_rewritten
        WHERE request IN (SELECT request FROM _requests_to_forget WHERE finished_at IS NULL ORDER BY 1 FOR UPDATE);
        outcome := _erasure_outcome(p_task, format('the exports of %s are clean', _hour_label(p_task.hour)));
    EXCEPTION WHEN SQLSTATE 'GT004' THEN
        -- One file that cannot be rewritten must not keep the tweets in all the others.
        outcome := _erasure_outcome(p_task, NULL, p_problem => SQLERRM);
    END;
END
$$;

-- Adds to _fed_rows the id and the user of each row in an hour's exports.
CREATE OR REPLACE FUNCTION _feed_exports(p_hour timestamp)
RETURNS void
LANGUAGE sql
AS $$
    SELECT _copy(
        'pg_temp._fed_rows (message_id, user_id) FROM', _program('exported_ids', _export_path(p_hour, '')),
        '(FORMAT csv, ENCODING UTF8)', 'read an export'
    );
$$;

-- Rewrites those of an hour's files in the output folder that hold these tweets.
CREATE OR REPLACE FUNCTION _filter_exports(p_hour timestamp, p_ids bigint[])
RETURNS void
LANGUAGE plpgsql
AS $$
BEGIN
    -- The ids go by a table and a pipe. A statement could reach the server's log, and a command `ps`.
    INSERT INTO pg_temp._program_output (line) SELECT unnest(p_ids);
    PERFORM _copy(
        'pg_temp._program_output (line) TO', _program('filter_exports', _export_path(p_hour, '')), '',
        'filter an export'
    );
    DELETE FROM pg_temp._program_output;
EXCEPTION WHEN external_routine_exception OR internal_error THEN
    RAISE 'cannot filter the export of %: it cannot be replaced, or the program was stopped', _hour_label(p_hour)
        USING ERRCODE = 'GT004';
END
$$;
