-- An hour's export is written as a hidden draft, and renamed into place as the last act before the commit.

-- Writes the staged hour's draft, unless exports are off. Gives the format, which may be 'off'.
CREATE OR REPLACE FUNCTION _draft_export(p_hour timestamp)
RETURNS text
LANGUAGE plpgsql
AS $$
DECLARE
    v_format text := (SELECT export_format FROM settings);
BEGIN
    IF v_format = 'off' THEN
        PERFORM _skip_export(p_hour);
    ELSE
        PERFORM _write_merged_csv(
            _program('draft', _export_path(p_hour, 'draft'), v_format, _export_path(p_hour, '')),
            'write the export to ' || output_dir
        )
        FROM settings;
    END IF;
    RETURN v_format;
END
$$;

-- Writes merged_table in id order to a program: the same bytes whoever calls.
CREATE OR REPLACE FUNCTION _write_merged_csv(p_command text, p_purpose text DEFAULT NULL)
RETURNS void
LANGUAGE sql
SET client_encoding = 'UTF8'
SET extra_float_digits = 1
SET enable_sort = off
AS $$
    SELECT _copy('(TABLE pg_temp.merged_table) TO', p_command, '(FORMAT csv, HEADER)', p_purpose);
$$;

-- If these files are as they were read, renames the draft into place, or an outdated export to *.stale. For good.
CREATE OR REPLACE FUNCTION _publish_export(p_hour timestamp, p_format text, p_files jsonb)
RETURNS void
LANGUAGE plpgsql
AS $$
DECLARE
    v_action text := p_format;
    v_changed text;
BEGIN
    IF p_format <> 'off' THEN
        DELETE FROM _owed_exports WHERE hour = p_hour;
    ELSIF EXISTS (SELECT FROM _owed_exports WHERE hour = p_hour) THEN
        v_action := 'outdate';
    ELSE
        v_action := 'check';
    END IF;

    PERFORM _note_touched_hour(p_hour) WHERE EXISTS (SELECT FROM _files WHERE hour = p_hour AND forgotten > 0);
    v_changed := _publish_unless_changed(v_action, p_hour, p_files);
    IF v_changed IS NOT NULL THEN
        RAISE '%: it changed while it was being loaded', _for_client(v_changed)
            USING ERRCODE = 'GT002', HINT = 'Run the hour again once the file is complete.';
    END IF;
END
$$;

-- Gives a file that no longer has this size and mtime. If there is none, it acts as programs/publishing.py says,
-- and logs the version that it has published.
CREATE OR REPLACE FUNCTION _publish_unless_changed(p_action text, p_hour timestamp, p_files jsonb)
RETURNS text
LANGUAGE plpgsql
AS $$
DECLARE
    v_data_dir text := (SELECT data_dir || '/' FROM settings);
    v_stem text := _export_path(p_hour, '');
    v_portion record;
    v_said text;
    v_changed text;
BEGIN
    -- One program does both, because its start is much of a small hour's time.
    FOR v_portion IN SELECT * FROM _in_portions(p_files) UNION ALL SELECT p_files, TRUE WHERE p_files = '[]' LOOP
        v_said := _run_program(
            _program(VARIADIC
                ARRAY[
                    'publish', _archive_identity(), CASE WHEN v_portion.is_last THEN p_action ELSE 'check' END,
                    _export_path(p_hour, 'draft'), v_stem
                ] || ARRAY(
                    SELECT unnest(ARRAY[v_data_dir || path, size, mtime_ns])
                    FROM jsonb_to_recordset(v_portion.files) AS (path text, size text, mtime_ns text)
                )
            ),
            CASE p_action
                WHEN 'check' THEN 'look at the files'
                WHEN 'outdate' THEN 'rename the outdated export ' || v_stem
                ELSE format('publish %s.%s', v_stem, p_action)
            END
        );
        -- Python may have printed warnings before the path.
        v_changed := nullif(split_part(chr(10) || v_said, chr(10) || v_data_dir, 2), '');
        IF v_changed IS NOT NULL THEN
            RETURN v_changed;
        END IF;
    END LOOP;

    IF p_action = 'outdate' THEN
        UPDATE _export_versions SET is_accounted_for = FALSE WHERE hour = p_hour;
    ELSIF p_action <> 'check' THEN
        DELETE FROM _export_versions WHERE hour = p_hour;
        INSERT INTO _export_versions
        SELECT p_hour, version[1]::bigint, version[2]::bigint, TRUE
        FROM string_to_array(split_part(v_said, chr(10), -1), ' ') AS version;
    END IF;
    RETURN NULL;
END
$$;

-- Removes an export that will not be published.
CREATE OR REPLACE FUNCTION _discard_draft(p_hour timestamp, p_tries integer DEFAULT 3)
RETURNS void
LANGUAGE plpgsql
AS $$
BEGIN
    -- It runs on the way out of an error, which a second one must not hide.
    PERFORM _run_program(_shell_words('rm', '-f', _export_path(p_hour, 'draft')) || ' || true', 'remove the draft');
EXCEPTION WHEN query_canceled OR SQLSTATE 'GT004' THEN
    -- Postgres signals a cancel twice, and each signal can stop us, or the shell as it starts.
    PERFORM _discard_draft(p_hour, p_tries - 1) WHERE p_tries > 1;
    RAISE;
END
$$;

-- With exports off, logs the staged hour as one whose export is skipped or outdated.
CREATE OR REPLACE FUNCTION _skip_export(p_hour timestamp)
RETURNS void
LANGUAGE plpgsql
AS $$
DECLARE
    v_is_owed boolean;
BEGIN
    IF EXISTS (SELECT FROM _owed_exports WHERE hour = p_hour) THEN
        RETURN;
    ELSIF EXISTS (SELECT FROM _files WHERE hour = p_hour) THEN
        v_is_owed := (SELECT bool_or(_export_differs(path)) FROM _export_files(ARRAY[p_hour]) WHERE is_export);
    END IF;
    -- If a consumer took the export away, only a merge with something new owes it another.
    v_is_owed := coalesce(v_is_owed, EXISTS (
        SELECT
        FROM (SELECT * FROM pg_temp._staged_files WHERE NOT missing) AS s
        FULL JOIN (SELECT * FROM _files WHERE hour = p_hour) AS f USING (path)
        WHERE NOT _is_same_version((s.size, s.mtime_ns, s.checksum), (f.size, f.mtime_ns, f.checksum))
            OR (s.kept, s.rejected) <> (f.kept, f.rejected)
    ));
    INSERT INTO _owed_exports SELECT p_hour WHERE v_is_owed;
END
$$;

-- False only if there is a file at one of these paths, and each that there is holds just the staged hour.
CREATE OR REPLACE FUNCTION _export_differs(VARIADIC p_paths text[])
RETURNS boolean
LANGUAGE plpgsql
AS $$
BEGIN
    PERFORM _write_merged_csv(_program(VARIADIC 'compare'::text || p_paths));
    RETURN FALSE;
EXCEPTION WHEN external_routine_exception THEN
    RETURN TRUE;
END
$$;

-- Where an hour's export lies as 'csv', 'csv.gz' or 'draft'; with '', its stem.
CREATE OR REPLACE FUNCTION _export_path(p_hour timestamp, p_format text)
RETURNS text
LANGUAGE sql STABLE
SET search_path FROM CURRENT
AS $$
    -- A draft is hidden from `*`, and has one name: a rerun takes over what a crash left.
    SELECT format(
        CASE p_format WHEN 'draft' THEN '%s/.%s.%s' WHEN '' THEN '%s/%s' ELSE '%s/%s.%s' END,
        output_dir, to_char(p_hour, 'YYYY_MM_DD_HH24'), p_format
    )
    FROM settings;
$$;
