-- What the logs keep of an attempt at an hour: _files with their ids and bad records, _hours and _history.

-- Records the staged hour as finished.
CREATE OR REPLACE FUNCTION _log_hour(p_hour timestamp, p_inserted bigint, p_reprocess boolean, p_started timestamptz)
RETURNS void
LANGUAGE plpgsql
AS $$
DECLARE
    v_hour _hours;
BEGIN
    PERFORM _log_files(p_hour);
    PERFORM _date_files(p_hour);
    DELETE FROM _hours WHERE hour = p_hour;
    INSERT INTO _hours (hour, state, max_rows, added, changed, removed, reprocessed, seconds, attempted_at, merged_at)
    SELECT
        p_hour, CASE WHEN staged.max_rows IS NULL THEN 'done' ELSE 'partial' END, staged.max_rows,
        added + p_inserted, changed, removed, p_reprocess,
        extract(EPOCH FROM clock_timestamp() - p_started) + staged.seconds, clock_timestamp(), clock_timestamp()
    FROM pg_temp._change_counts, (
        SELECT min(max_rows), coalesce(sum(seconds) FILTER (WHERE fed_at < p_started), 0) FROM pg_temp._staged_files
    ) AS staged (max_rows, seconds)
    RETURNING * INTO v_hour;

    INSERT INTO _history (action, hour, state, added, changed, removed, detail, pid)
    SELECT
        CASE WHEN p_reprocess THEN 'reprocess' ELSE 'run' END, p_hour, v_hour.state,
        v_hour.added, v_hour.changed, v_hour.removed,
        format(
            '%s read = %s kept + %s duplicate + %s rejected%s; %s added, %s changed, %s removed (%s s)',
            sum(read), sum(kept), sum(duplicate), sum(rejected), ' + ' || nullif(sum(forgotten), 0) || ' forgotten',
            v_hour.added, v_hour.changed, v_hour.removed, round(v_hour.seconds::numeric, 1)
        ),
        coalesce((_current_job()).pid, pg_backend_pid())
    FROM _files
    WHERE hour = p_hour;
END
$$;

-- Replaces the hour's files, provenance and bad records with the staged ones.
CREATE OR REPLACE FUNCTION _log_files(p_hour timestamp)
RETURNS void
LANGUAGE plpgsql
AS $$
BEGIN
    DELETE FROM _files WHERE hour = p_hour;

    WITH logged AS (
        INSERT INTO _files (
            path, feed, hour, size, mtime_ns, checksum,
            read, kept, duplicate, forgotten_ids, rejected, repaired, rounded_ids, corrected_times, is_cut,
            notes, is_damaged
        )
        SELECT
            path, feed, hour, size, mtime_ns, checksum,
            rows + rejected, kept, rows - kept - coalesce(cardinality(forgotten_ids), 0), coalesce(forgotten_ids, '{}'),
            rejected, repaired, rounded_ids, corrected_times, is_cut,
            CASE WHEN damage IS NULL THEN notes ELSE notes || ('accepted, though ' || damage) END,
            (damage IS NOT NULL OR rejected > 0) AND accepted AND _is_accepted(path, (size, mtime_ns, checksum))
        FROM pg_temp._staged_files
        WHERE NOT missing
        RETURNING file_id, path
    ),
    numbered AS (
        SELECT file_id, file_rank FROM logged JOIN pg_temp._staged_files USING (path)
    ),
    provenance AS (
        INSERT INTO _file_ids SELECT file_id, bucket, ids FROM numbered JOIN pg_temp._staged_ids USING (file_rank)
    )
    INSERT INTO _bad_records
    SELECT file_id, line, outcome, cause, detail, raw, _whole_numbers_in(raw)
    FROM numbered JOIN pg_temp._staged_bad_records USING (file_rank);
END
$$;

-- Records an hour as held, or for any other error as failed. The caller is shown the whole error. What it quotes of a
-- record is stored nowhere, as no erasure could tell whose that was. An error of ours repeats that part, p_quoted, in
-- its field COLUMN, which clients do not show.
CREATE OR REPLACE FUNCTION _log_failure(
    p_job _jobs, p_hour timestamp, p_code text, p_error text, p_hint text, p_quoted text DEFAULT ''
)
RETURNS _outcome
LANGUAGE plpgsql
AS $$
DECLARE
    v_state text := CASE p_code WHEN 'GT003' THEN 'held' ELSE 'failed' END;
    v_error text := CASE WHEN starts_with(p_code, 'GT') THEN replace(p_error, p_quoted, '') ELSE p_error END;
    v_hint text := coalesce(nullif(p_hint, ''), 'Remove the cause, and run the hour again.');
BEGIN
    -- Other errors may come from a site's own index or trigger, and quote a row anywhere, also in their hint.
    IF NOT starts_with(p_code, 'GT') AND NOT _quotes_no_tweet(p_code) THEN
        v_error := format('error %s, whose message is not kept, as it may quote a tweet', p_code);
        v_hint := 'A run of the hour by hand shows the message. Remove the cause, and run the hour again.';
    END IF;

    -- A reprocess that fails on unchanged files leaves the hour as finished as it was.
    IF EXISTS (SELECT FROM _pending() WHERE hour = p_hour AND reason <> 'export owed')
        OR EXISTS (SELECT FROM pg_temp._fed_files WHERE hour = p_hour AND _is_altered(path, (size, mtime_ns, checksum)))
        OR EXISTS (SELECT FROM _hours WHERE hour = p_hour AND error IS NOT NULL) THEN
        INSERT INTO _hours (hour, state, error, hint, attempted_at)
        VALUES (p_hour, v_state, v_error, v_hint, clock_timestamp())
        ON CONFLICT (hour) DO UPDATE
        SET state = excluded.state, error = excluded.error, hint = excluded.hint, attempted_at = excluded.attempted_at;
    END IF;

    INSERT INTO _history (action, hour, state, detail, hint, pid)
    VALUES (
        CASE p_job.kind WHEN 'reprocess' THEN 'reprocess' ELSE 'run' END, p_hour, v_state, v_error, v_hint, p_job.pid
    );
    RETURN ROW(
        CASE WHEN p_code IN ('GT002', 'GT003') THEN 'refused' ELSE 'failed' END::_task_state,
        _hour_news(p_hour, v_state, p_error), v_hint, NULL, _hour_news(p_hour, v_state, v_error)
    )::_outcome;
END
$$;

-- An attempt at an hour, as its notice words it.
CREATE OR REPLACE FUNCTION _hour_news(p_hour timestamp, p_state text, p_detail text)
RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE
RETURN format('%s %s: %s', _hour_label(p_hour), p_state, p_detail);
GRANT EXECUTE ON FUNCTION _hour_news TO geotweets_reader;
