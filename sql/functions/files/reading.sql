-- What load_hour and merge_hour do: pull an hour's rows in from the feeder, judge its files, and count.

-- Makes this the staged hour. Its files are read, unless the staging has them as they are listed.
CREATE OR REPLACE FUNCTION _stage_hour(p_hour timestamp)
RETURNS void
LANGUAGE plpgsql
AS $$
DECLARE
    v_number integer := _hour_number(p_hour);
    v_is_current boolean;
BEGIN
    SELECT bool_and(
        _is_same_version((f.size, f.mtime_ns, NULL), (l.size, l.mtime_ns, NULL))
        AND f.max_rows IS NOT DISTINCT FROM (SELECT max_rows FROM settings)
        -- Another connection may have accepted the file since, which then gives more rows.
        AND (f.accepted OR path NOT IN (SELECT a.path FROM _accepted_files AS a WHERE a.size = f.size))
    ) AND NOT EXISTS (
        -- Or it may have loaded a further file.
        SELECT path FROM _files WHERE hour = p_hour AND NOT _is_hidden(path)
        EXCEPT
        SELECT path FROM pg_temp._fed_files WHERE hour_number = v_number
    )
    INTO v_is_current
    FROM (SELECT * FROM pg_temp._fed_files WHERE hour_number = v_number AND NOT missing) AS f
    FULL JOIN (SELECT * FROM pg_temp._listing WHERE hour = p_hour) AS l USING (path);
    IF v_is_current IS NOT TRUE THEN
        PERFORM _stage_hours(ARRAY[p_hour]);
    END IF;

    -- The feeder gives up on a file after very many bad records, but a huge file may have that many and be sound.
    IF EXISTS (
        SELECT FROM pg_temp._fed_files
        WHERE hour_number = v_number AND gave_up AND NOT _has_too_many_bad(rejected + repaired, rows + rejected)
    ) THEN
        PERFORM _stage_hours(ARRAY[p_hour], p_may_give_up => FALSE);
    END IF;
    UPDATE pg_temp._staging SET hour_number = v_number;
END
$$;

-- Replaces the staging with the files of these hours, ranked by precedence.
CREATE OR REPLACE FUNCTION _stage_hours(p_hours timestamp[], p_may_give_up boolean DEFAULT TRUE)
RETURNS void
LANGUAGE plpgsql
AS $$
BEGIN
    PERFORM _clear_staging();  -- COPY keeps the rows in order only in a table that this transaction has emptied.
    -- A logged file is asked for even if it is not listed: it may be newer than the listing.
    PERFORM _pull_files(jsonb_agg(wanted ORDER BY file_rank), p_may_give_up)
    FROM (
        SELECT
            _hour_number(hour) AS hour_number,
            row_number() OVER (ORDER BY hour, _precedence(feed, hour, path)) AS file_rank,
            path, feed, hour, l.size, (SELECT max_rows FROM settings)
        FROM (SELECT * FROM pg_temp._listing WHERE hour = ANY (p_hours)) AS l
        FULL JOIN (
            SELECT path, feed, hour FROM _files WHERE hour = ANY (p_hours) AND NOT _is_hidden(path)
        ) AS f USING (path, feed, hour)
    ) AS wanted
    HAVING count(*) > 0;
END
$$;

-- Adds files to the staging, through COPY from the feeder.
CREATE OR REPLACE FUNCTION _pull_files(p_files jsonb, p_may_give_up boolean DEFAULT FALSE)
RETURNS void
LANGUAGE plpgsql
SET client_encoding = 'UTF8'  -- Binary COPY takes text to be in it.
SET maintenance_work_mem = '32MB'  -- Sorts the busiest real hour in memory.
SET enable_sort = off
AS $$
DECLARE
    v_first integer := (p_files -> 0 -> 'file_rank')::integer;
    v_last integer := (p_files -> -1 -> 'file_rank')::integer;
    v_started timestamptz := clock_timestamp();
    v_files jsonb;
    v_portion jsonb;
    v_reports bigint;
BEGIN
    -- A file with the path and size of an accepted one is read as if accepted. Its checksum decides afterwards.
    SELECT jsonb_agg(
        file || jsonb_build_object('accepted', accepted, 'may_give_up', p_may_give_up AND NOT accepted) ORDER BY place
    )
    INTO v_files
    FROM jsonb_array_elements(p_files) WITH ORDINALITY AS f (file, place), LATERAL (
        SELECT count(*) > 0 FROM _accepted_files WHERE path = file ->> 'path' AND size = (file ->> 'size')::bigint
    ) AS a (accepted);

    FOR v_portion IN SELECT files FROM _in_portions(v_files) LOOP
        PERFORM _copy(
            'pg_temp._fed_rows FROM',
            _program('feeder', 'rows', (SELECT data_dir FROM settings), v_portion::text), '(FORMAT binary)'
        );
    END LOOP;
    IF to_regclass('pg_temp._fed_order') IS NULL THEN
        CREATE INDEX _fed_order ON pg_temp._fed_rows (message_id, hour_number, file_rank, line);
    END IF;

    -- A file's closing report follows its rows, and so proves that all of them arrived.
    INSERT INTO pg_temp._fed_files
    SELECT f.*
    FROM pg_temp._fed_rows AS r,
        jsonb_populate_record(
            NULL::pg_temp._fed_files, (v_files -> (r.file_rank - v_first)) || r.report::jsonb
        ) AS f
    WHERE r.message_id IS NULL AND r.line IS NULL AND r.report IS NOT NULL AND r.file_rank BETWEEN v_first AND v_last;
    GET DIAGNOSTICS v_reports = ROW_COUNT;
    IF v_reports <> jsonb_array_length(p_files) THEN
        RAISE bad_copy_file_format;
    END IF;
    PERFORM _hash_unfinished_files();

    INSERT INTO pg_temp._fed_ids
    SELECT hour_number, file_rank, _id_bucket(message_id), min(message_id), max(message_id), array_agg(message_id)
    FROM pg_temp._fed_rows
    WHERE (message_id > 0 AND file_rank BETWEEN v_first AND v_last) IS TRUE  -- IS TRUE avoids the slower index.
    GROUP BY 1, 2, 3;

    -- Each file is charged its share of the time.
    UPDATE pg_temp._fed_files SET fed_at = v_started, seconds = extract(EPOCH FROM clock_timestamp() - v_started)
        * (rows + 1) / (SELECT sum(rows + 1) FROM pg_temp._fed_files WHERE fed_at IS NULL)
    WHERE fed_at IS NULL;
EXCEPTION WHEN external_routine_exception OR bad_copy_file_format THEN
    -- If the feeder cannot start at all, this fails in better words.
    PERFORM _ask_program('check', data_dir, output_dir) FROM settings;
    RAISE 'the feeder stopped before it had delivered every row'
        USING ERRCODE = 'GT004', HINT = 'It was killed or ran out of memory. Run the hour again.';
END
$$;

-- Fails the staged hour if one of its files is bad, and not accepted.
CREATE OR REPLACE FUNCTION _refuse_bad_files()
RETURNS void
LANGUAGE plpgsql
SET client_encoding = 'UTF8'  -- Else a value that the client's encoding lacks would hide the error.
AS $$
DECLARE
    v_file record;
    v_fault text;
    v_commonest text;
    v_quoted text;
BEGIN
    FOR v_file IN
        SELECT
            f.*, f.rows + f.rejected AS read, f.rejected + f.repaired AS bad,
            f.accepted AND _is_accepted(f.path, (f.size, f.mtime_ns, f.checksum)) AS is_accepted
        FROM pg_temp._staged_files AS f
        -- A file that was moved away is a matter for _refuse_losses.
        WHERE NOT f.missing OR f.path IN (SELECT l.path FROM pg_temp._listing AS l WHERE l.hour = f.hour)
        ORDER BY f.file_rank
    LOOP
        IF v_file.error IS NOT NULL THEN
            RAISE '%: %', _for_client(v_file.path), v_file.error
                USING ERRCODE = 'GT002', HINT = 'Run the hour again once the server can read the whole file.';
        END IF;

        v_fault := concat_ws('; ', v_file.damage, CASE
            WHEN v_file.read > 0 AND v_file.rows = 0 THEN
                format('none of its %s records is readable', v_file.read)
            WHEN _has_too_many_bad(v_file.bad, v_file.read) THEN
                format('%s of its %s records are rejected or repaired', v_file.bad, v_file.read)
        END);
        CONTINUE WHEN v_fault = '' OR v_file.is_accepted;

        SELECT format('; commonest cause: %s (first in line %s: %s)', cause, line, detail), ': ' || detail
        INTO v_commonest, v_quoted
        FROM pg_temp._staged_bad_records
        WHERE file_rank = v_file.file_rank AND cause <> 'record is cut'
        ORDER BY count(*) OVER (PARTITION BY cause) DESC, line
        LIMIT 1;
        RAISE '%: %', _for_client(v_file.path), _for_client(concat(v_fault, v_commonest)) USING
            COLUMN = coalesce(_for_client(v_quoted), ''),  -- See _log_failure.
            ERRCODE = 'GT002',
            HINT = format(
                'Replace the file, or CALL %I.accept_file(%L) to load what is readable.',
                current_schema(), _for_client(v_file.path)
            );
    END LOOP;
END
$$;

-- Whether so many rejected or repaired records make a file bad.
CREATE OR REPLACE FUNCTION _has_too_many_bad(p_bad bigint, p_read bigint)
RETURNS boolean
LANGUAGE sql STABLE SECURITY DEFINER
SET search_path FROM CURRENT
RETURN p_bad > 10 AND p_bad * 100 > p_read * (SELECT max_bad_percent FROM settings);
GRANT EXECUTE ON FUNCTION _has_too_many_bad TO geotweets_reader;

-- Notes how many rows of merged_table come from each staged file.
CREATE OR REPLACE FUNCTION _count_winners()
RETURNS void
LANGUAGE plpgsql
SET enable_sort = off
AS $$
BEGIN
    -- This needs only the ids. One bucket at a time fits in the processor's cache.
    WITH winners AS MATERIALIZED (
        SELECT first_holder.file_rank, count(*) AS kept, array_agg(id) FILTER (WHERE records > 1) AS repeated_ids
        FROM (SELECT DISTINCT bucket FROM pg_temp._staged_ids) AS b
        CROSS JOIN LATERAL (
            SELECT id, min(file_rank) AS file_rank, count(*) AS records
            FROM (SELECT file_rank, unnest(ids) AS id FROM pg_temp._staged_ids WHERE bucket = b.bucket) AS copies
            GROUP BY id
        ) AS first_holder
        GROUP BY 1
    )
    UPDATE pg_temp._staged_files AS f
    SET kept = coalesce((SELECT w.kept FROM winners AS w WHERE w.file_rank = f.file_rank), 0),
        repeated_ids = (SELECT w.repeated_ids FROM winners AS w WHERE w.file_rank = f.file_rank)
    WHERE f.kept IS NULL;
END
$$;
