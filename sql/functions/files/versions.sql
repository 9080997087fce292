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

-- About how much text a file holds: a compressed one inflates threefold.
CREATE OR REPLACE FUNCTION _text_bytes(p_path text, p_size bigint)
RETURNS bigint
LANGUAGE sql IMMUTABLE
RETURN greatest(p_size, 0) * CASE WHEN p_path ILIKE '%sv' THEN 1 ELSE 3 END;
