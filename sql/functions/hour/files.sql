-- Delivered files: listing them, and telling one version of a file from another.

-- Fills the listing: the feed files of these hours, and ignored files.
CREATE OR REPLACE FUNCTION _list_files(p_span tsrange)
RETURNS void
LANGUAGE plpgsql
AS $$
DECLARE
    v_data_dir text := (SELECT data_dir FROM settings);
    v_absent record;
BEGIN
    TRUNCATE pg_temp._listing;
    PERFORM _copy(
        'pg_temp._listing FROM',
        _program('feeder', 'list', v_data_dir, _hour_label(lower(p_span)), _hour_label(upper(p_span))),
        '(ENCODING UTF8)', 'list the data folder'
    );
    ANALYZE pg_temp._listing (hour);

    -- A feed's folder that has had files, and is now gone or wholly empty, is taken for an unmounted disk.
    FOR v_absent IN SELECT feed, absence FROM pg_temp._listing WHERE hour IS NULL AND absence IS NOT NULL LOOP
        CONTINUE WHEN NOT EXISTS (SELECT FROM _used_feeds WHERE feed = v_absent.feed)
            AND NOT EXISTS (SELECT FROM _files WHERE feed = v_absent.feed);
        RAISE 'the folder %/% is %, though it has had files',
            v_data_dir, v_absent.feed, CASE v_absent.absence WHEN 'empty' THEN 'empty' ELSE 'gone' END
        USING ERRCODE = 'GT004', HINT = format(
            'Mount its disk. If the files were moved away on purpose, any entry says so, such as %s/%s/.keep.',
            v_data_dir, v_absent.feed
        );
    END LOOP;
END
$$;

-- Lists an hour anew if one of its files is no longer as it was listed.
CREATE OR REPLACE FUNCTION _relist_if_changed(p_hour timestamp)
RETURNS boolean
LANGUAGE plpgsql
AS $$
DECLARE
    v_listed jsonb := (SELECT jsonb_agg(l) FROM pg_temp._listing AS l WHERE hour = p_hour);
BEGIN
    IF _check_files_and('check', p_hour, v_listed) IS NULL THEN
        RETURN FALSE;
    END IF;
    PERFORM _clear_staging();
    PERFORM _list_files(_hour_span(p_hour));
    RETURN TRUE;
EXCEPTION WHEN SQLSTATE 'GT004' THEN
    RETURN FALSE;
END
$$;

-- The checksums decide where both are known, and otherwise the sizes and mtimes.
CREATE OR REPLACE FUNCTION _is_same_version(p_one _file_version, p_other _file_version)
RETURNS boolean
LANGUAGE sql IMMUTABLE
RETURN coalesce(
    (p_one).checksum = (p_other).checksum,
    (p_one).size = (p_other).size AND (p_one).mtime_ns = (p_other).mtime_ns,
    FALSE
);

-- Whether accept_file was called for this version of a file.
CREATE OR REPLACE FUNCTION _is_accepted(p_path text, p_version _file_version)
RETURNS boolean
LANGUAGE sql STABLE
AS $$
    SELECT EXISTS (
        SELECT FROM _accepted_files WHERE path = p_path AND _is_same_version(p_version, (size, mtime_ns, checksum))
    );
$$;

-- Whether a logged file is one that 0.1.0 loaded, and that the feeder no longer lists.
CREATE OR REPLACE FUNCTION _is_hidden(p_path text)
RETURNS boolean
LANGUAGE sql IMMUTABLE
RETURN strpos(p_path, '/.') > 0 OR strpos(p_path, '/~$') > 0;

-- Hashes files of the data folder. One that changes or cannot be read has no checksum.
CREATE OR REPLACE FUNCTION _checksums(p_paths jsonb)
RETURNS TABLE (path text, size bigint, mtime_ns bigint, checksum text)
LANGUAGE sql
SET search_path FROM CURRENT
AS $$
    SELECT found.*
    FROM
        settings,
        _in_portions(p_paths) AS portion,
        jsonb_to_recordset(_ask_program('checksums', data_dir, portion.files::text))
            AS found (path text, size bigint, mtime_ns bigint, checksum text);
$$;

-- Files with only a new mtime may just have been copied. Hashing them first leaves fewer hours to merge.
CREATE OR REPLACE FUNCTION _hash_first(p_job _jobs)
RETURNS boolean
LANGUAGE plpgsql
SET work_mem = '64MB'
AS $$
DECLARE
    v_tasks _new_task[];
BEGIN
    SELECT _hashing_tasks(p_job, array_agg(path)) INTO v_tasks
    FROM pg_temp._touched_files WHERE NOT p_job.memo ? 'has_hashed';
    IF v_tasks IS NOT NULL THEN
        PERFORM _add_tasks(p_job.job_id, '_hash_task', v_tasks);
        PERFORM _add_stages(p_job.job_id, '{_queue_loading}', '{"has_hashed": true}');
    END IF;
    RETURN v_tasks IS NOT NULL;
END
$$;

-- Shares out logged files for hashing. NULL if there are none.
CREATE OR REPLACE FUNCTION _hashing_tasks(p_job _jobs, p_paths text[])
RETURNS _new_task[]
LANGUAGE sql STABLE
AS $$
    SELECT array_agg(task ORDER BY share)
    FROM (
        SELECT share, ROW(NULL, max(hour), jsonb_agg(path), NULL)::_new_task AS task
        FROM (
            -- One program hashes up to a gigabyte, or 500 small files. Under 200 MB, no other connection pays.
            SELECT hour, path, floor(
                (sum(bytes) OVER (ORDER BY hour, path) - 1)
                / least(1e9, greatest(2e8, sum(bytes) OVER () / p_job.connections))
            ) AS share
            FROM unnest(p_paths) AS path JOIN _files USING (path), greatest(size, 2e6) AS bytes
        ) AS weighed
        GROUP BY share
    ) AS tasks;
$$;

-- A step: logs the new mtime of each file that still has its logged checksum.
CREATE OR REPLACE FUNCTION _hash_task(p_task _tasks, OUT outcome _outcome)
LANGUAGE plpgsql
AS $$
DECLARE
    v_found jsonb := (SELECT jsonb_agg(c) FROM _checksums(p_task.input) AS c);
    v_unchanged bigint;
BEGIN
    -- A row that is locked is being replaced by a merge.
    UPDATE _files AS f SET mtime_ns = same.mtime_ns
    FROM (
        SELECT logged.file_id, hashed.mtime_ns
        FROM jsonb_populate_recordset(NULL::_files, v_found) AS hashed
        JOIN _files AS logged USING (path)
        WHERE _is_same_version((hashed.size, NULL, hashed.checksum), (logged.size, logged.mtime_ns, logged.checksum))
        FOR NO KEY UPDATE OF logged SKIP LOCKED
    ) AS same
    WHERE f.file_id = same.file_id;
    GET DIAGNOSTICS v_unchanged = ROW_COUNT;

    outcome.news := format(
        'hashed files with a new mtime, up to %s: %s of %s are unchanged',
        _hour_label(p_task.hour), v_unchanged, jsonb_array_length(p_task.input)
    );
    INSERT INTO _history (action, detail, pid) VALUES ('hash', outcome.news, (_current_job()).pid);
END
$$;
