-- The stage that takes what is forgotten out of the exports, the rejects and the errors.

CREATE OR REPLACE FUNCTION _queue_scrubbing(p_job _jobs)
RETURNS void
LANGUAGE plpgsql
SET work_mem = '64MB'
AS $$
DECLARE
    v_is_asked boolean := EXISTS (SELECT FROM _requests_to_forget WHERE finished_at IS NULL);
    v_doubtful timestamp[];
BEGIN
    IF NOT v_is_asked AND NOT EXISTS (SELECT FROM _unscrubbed_hours) THEN
        RETURN;
    END IF;
    PERFORM _lock_forgotten(p_alone => TRUE);  -- No export is renamed while we list them.
    v_doubtful := ARRAY(SELECT _doubtful_exports());

    PERFORM _add_tasks(p_job.job_id, '_scrub_hour', ARRAY(
        SELECT ROW(NULL, hour, to_jsonb(hour IN (SELECT unnest(v_doubtful))), NULL)::_new_task
        FROM (
            SELECT hour FROM _unscrubbed_hours
            UNION
            SELECT unnest(v_doubtful) WHERE v_is_asked
            UNION
            SELECT hour FROM _files WHERE v_is_asked AND rejected + repaired > 0
        ) AS due
        ORDER BY hour
    ));
    PERFORM _add_stages(p_job.job_id, '{_queue_recount, _finish_recount}') FROM settings WHERE v_is_asked AND track_changes;
END
$$;

-- The hours with a file in the output folder that must be read to know its tweets.
CREATE OR REPLACE FUNCTION _doubtful_exports()
RETURNS SETOF timestamp
LANGUAGE plpgsql
AS $$
BEGIN
    PERFORM _require_export_folder();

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
SET work_mem = '64MB'
AS $$
DECLARE
    v_is_doubtful boolean := p_task.input::boolean;
    v_ids bigint[];
    v_started timestamptz;
BEGIN
    PERFORM _lock_hour(p_task.hour);
    WITH blanked AS (
        UPDATE _bad_records AS b SET detail = 'forgotten', raw = ''
        FROM _files AS f
        WHERE f.hour = p_task.hour AND b.file_id = f.file_id
            AND CASE WHEN f.hour = p_task.hour AND b.file_id = f.file_id THEN _names_forgotten(b.raw) END
        RETURNING f.path
    )
    INSERT INTO _holding_files
    SELECT DISTINCT request, path FROM blanked, _requests_to_forget WHERE finished_at IS NULL;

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
        'pg_temp._program_output (line) TO', _program('filter_exports', _export_path(p_hour, '')), '', 'filter an export'
    );
    DELETE FROM pg_temp._program_output;
EXCEPTION WHEN external_routine_exception OR internal_error THEN
    RAISE 'cannot filter the export of %: it cannot be replaced, or the program was stopped', _hour_label(p_hour)
        USING ERRCODE = 'GT004';
END
$$;

-- Keeps what is forgotten out of the staged hour's rejects and errors.
CREATE OR REPLACE FUNCTION _scrub_staged_faults()
RETURNS void
LANGUAGE plpgsql
AS $$
DECLARE
    v_hour_number integer := (SELECT hour_number FROM pg_temp._staging);
BEGIN
    UPDATE pg_temp._fed_rows SET report = report::jsonb || '{"detail": "forgotten", "raw": ""}'
    WHERE message_id IS NULL AND CASE
        WHEN hour_number = v_hour_number AND line IS NOT NULL
            THEN _names_forgotten(decode(report::jsonb ->> 'raw', 'hex'))
    END;
    UPDATE pg_temp._staged_files SET damage = _without_values(damage)
    WHERE damage IS NOT NULL AND _names_forgotten(convert_to(damage, 'UTF8'));
END
$$;

-- Takes what they quote out of the errors in history, hour_status and file_log.
CREATE OR REPLACE FUNCTION _scrub_errors()
RETURNS void
LANGUAGE plpgsql
AS $$
BEGIN
    UPDATE _history SET detail = _without_values(detail)
    WHERE state IN ('failed', 'held') AND detail <> _without_values(detail);
    UPDATE _hours SET error = _without_values(error)
    WHERE hour IN (SELECT hour FROM _hours WHERE error <> _without_values(error) ORDER BY hour FOR UPDATE);
    -- A cancelled run keeps its outcomes while its connection lasts. One that is ending has them locked.
    UPDATE _tasks SET problem = _without_values(problem)
    WHERE (job_id, task) IN (SELECT job_id, task FROM _tasks WHERE problem <> _without_values(problem) FOR UPDATE SKIP LOCKED);
    -- The note on an accepted file repeats its error.
    UPDATE _files SET notes = ARRAY(SELECT _without_values(unnest(notes)))
    WHERE file_id IN (
        SELECT file_id FROM _files
        WHERE EXISTS (SELECT FROM unnest(notes) AS note WHERE note <> _without_values(note))
        ORDER BY file_id
        FOR NO KEY UPDATE
    );
END
$$;

-- Whether some bytes hold the whole id of a forgotten tweet or user.
CREATE OR REPLACE FUNCTION _names_forgotten(p_raw bytea)
RETURNS boolean
LANGUAGE plpgsql STABLE
AS $$
DECLARE
    -- Neither the escapes of odd bytes nor dates and times are ids.
    v_text text := regexp_replace(
        encode(p_raw, 'escape'), '\\\\|\\[0-7]{3}|\m\d{4}-\d\d-\d\d\M|\m\d\d:\d\d:\d\d\M', ' ', 'g'
    );
    v_number text;
    v_id text;
BEGIN
    FOR v_number IN SELECT (regexp_matches(v_text, '[0-9]+(?:[.][0-9]+)?(?:[eE][+]?[0-9]{1,2}\M)?', 'g'))[1] LOOP
        v_id := _plain_id(v_number);
        CONTINUE WHEN v_id !~ '^[0-9]{1,19}$';
        CONTINUE WHEN v_id::numeric > 9223372036854775807;
        IF EXISTS (SELECT FROM _forgotten_users WHERE user_id = v_id) OR EXISTS (
            SELECT FROM _forgotten_tweets
            WHERE bucket = _id_bucket(v_id::bigint) AND CASE
                -- A record is rejected if its own id was rounded, and it is that tweet all the same.
                WHEN v_number ~* 'e' THEN v_id::float8 = ANY (ids::float8[])
                ELSE v_id::bigint = ANY (ids)
            END
        ) THEN
            RETURN TRUE;
        END IF;
    END LOOP;
    RETURN FALSE;
END
$$;

-- An hour's error, less the id or the piece of a record that it gives as an example.
CREATE OR REPLACE FUNCTION _without_values(p_error text)
RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
-- All of them: the record behind a quoted value is not stored, so nobody can tell whose it was.
RETURN regexp_replace(
    regexp_replace(
        regexp_replace(p_error, '([(]first in line \d+): .*', '\1)'), '(, such as \d+|; it starts with .*)$', ''
    ),
    '(invalid input [^:]*): ".*"$', '\1'  -- From Postgres, where a site's own index or trigger casts a value.
);
