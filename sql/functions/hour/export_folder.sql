-- The export folder: what lies in it, and whose it is. A mark in it names the one archive that may write there.

-- Fails if the export folder is another archive's, and marks one that is free. Gives the hours that have a draft.
CREATE OR REPLACE FUNCTION _require_export_folder()
RETURNS timestamp[]
LANGUAGE plpgsql
AS $$
DECLARE
    v_folder record := _survey_export_folder();
BEGIN
    IF v_folder.problem IS NOT NULL THEN
        RAISE '%', v_folder.problem USING ERRCODE = 'GT004', HINT = v_folder.fix;
    ELSIF NOT v_folder.is_marked THEN
        BEGIN
            PERFORM _mark_export_folder(v_folder.we);
        EXCEPTION WHEN SQLSTATE 'GT004' THEN
            NULL;  -- With exports off, the folder need not be writable. With them on, each hour says so.
        END;
    END IF;
    RETURN v_folder.drafts;
END
$$;

-- Why this archive may not write in its export folder, if it may not.
CREATE OR REPLACE FUNCTION _survey_export_folder(
    OUT we text, OUT is_marked boolean, OUT is_empty boolean, OUT drafts timestamp[], OUT problem text, OUT fix text
)
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
AS $$
DECLARE
    v_folder text := (SELECT output_dir FROM settings);
    v_claimed_by text := (SELECT owner FROM _export_claim WHERE output_dir = v_folder);
    v_found jsonb;
BEGIN
    PERFORM _prepare_staging();
    v_found := _ask_program('look', v_folder, '"drafts"', _archive_identity());
    we := v_found ->> 'we';
    is_marked := (v_found ->> 'owner' = we AND v_claimed_by = we) IS TRUE;
    is_empty := (v_found -> 'is_empty')::boolean;
    drafts := ARRAY(SELECT hour FROM jsonb_to_recordset(v_found -> 'files') AS (hour timestamp));

    IF v_found ->> 'owner' = we THEN
        RETURN;
    ELSIF v_found ->> 'owner' IS NOT NULL AND NOT _was_dropped(v_found ->> 'owner', we) THEN
        problem := format('%s belongs to another archive: %s', v_folder, v_found ->> 'owner_name');
    ELSIF v_claimed_by <> we THEN
        problem := format('%s belongs to the archive that this one was copied from', v_folder);
    ELSE
        RETURN;
    END IF;
    fix := format(
        'Give a copy a folder of its own: geotweets --schema %1$s install --output-dir DIR. If this archive replaces '
        'the other, as after a restore, pg_upgrade or a failover, take the folder over as a superuser: '
        'CALL %1$I.take_over_exports(), or add --overwrite-exports to install.', current_schema()
    );
END
$$;

-- Makes this archive the export folder's owner. No rollback undoes the mark.
CREATE OR REPLACE FUNCTION _mark_export_folder(p_we text)
RETURNS void
LANGUAGE sql
SET search_path FROM CURRENT
AS $$
    INSERT INTO _export_claim SELECT output_dir, p_we FROM settings
    ON CONFLICT ((TRUE)) DO UPDATE SET output_dir = excluded.output_dir, owner = excluded.owner;

    SELECT _run_program(
        _program('mark', output_dir, p_we, format('schema %s of database %s', current_schema(), current_database())),
        'write in ' || output_dir
    )
    FROM settings;
$$;

-- Tells this archive from its copies. programs/export_folder.py adds to it.
CREATE OR REPLACE FUNCTION _archive_identity()
RETURNS text
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
AS $$
BEGIN
    -- A restored dump or a clone has another server, database or schema, and a promoted standby another timeline.
    RETURN format(
        '%s/%s %s %s',
        (pg_control_system()).system_identifier,
        left(pg_walfile_name(pg_current_wal_lsn()), 8),
        (SELECT oid FROM pg_database WHERE datname = current_database()),
        quote_ident(current_schema())::regnamespace::oid
    );
END
$$;
GRANT EXECUTE ON FUNCTION _archive_identity TO geotweets_reader;

CREATE OR REPLACE FUNCTION _archive_id()
RETURNS uuid
LANGUAGE sql STABLE SECURITY DEFINER
SET search_path FROM CURRENT
AS $$
    SELECT archive_id FROM settings;
$$;
GRANT EXECUTE ON FUNCTION _archive_id TO geotweets_reader;

-- Whether a folder's owner was an archive on this very server, and is gone.
CREATE OR REPLACE FUNCTION _was_dropped(p_owner text, p_we text)
RETURNS boolean
LANGUAGE sql STABLE
SET search_path FROM CURRENT
AS $$
    -- An identity is the server, the database, the schema, and then the server's place.
    SELECT (theirs[1], theirs[4:]) = (ours[1], ours[4:]) AND CASE
        WHEN theirs[2] = ours[2] THEN theirs[3] NOT IN (SELECT oid::text FROM pg_namespace)
        ELSE theirs[2] NOT IN (SELECT oid::text FROM pg_database)
    END
    FROM string_to_array(p_owner, ' ') AS theirs, string_to_array(p_we, ' ') AS ours;
$$;

-- Our files in the folder: those of up to some thousand hours, or with NULL all. A kind is the name's ending.
CREATE OR REPLACE FUNCTION _export_files(p_hours timestamp[] DEFAULT NULL)
RETURNS TABLE (hour timestamp, kind text, is_export boolean, path text, size bigint, written_at timestamptz)
LANGUAGE sql SECURITY DEFINER
SET search_path FROM CURRENT
AS $$
    SELECT _prepare_staging();
    SELECT hour, kind, kind IN ('csv', 'csv.gz'), path, size, to_timestamp(mtime_ns / 1e9)
    FROM settings, jsonb_to_recordset(
        _ask_program('look', output_dir, coalesce(to_jsonb(p_hours), 'null')::text) -> 'files'
    ) AS (hour timestamp, kind text, path text, size bigint, mtime_ns bigint);
$$;

-- For an upgrade from 0.1.0, which left an export in place when it merged its hour again with exports off.
CREATE OR REPLACE FUNCTION _log_outdated_exports()
RETURNS bigint
LANGUAGE sql SECURITY DEFINER
SET search_path FROM CURRENT
AS $$
    WITH logged AS (
        INSERT INTO _owed_exports
        SELECT DISTINCT hour
        FROM _export_files() AS e
        JOIN _hours AS h USING (hour)
        -- A merge writes its export while it runs. The minutes allow for a file server's clock.
        WHERE e.is_export AND e.written_at < h.merged_at - make_interval(secs => h.seconds, mins => 2)
        ON CONFLICT DO NOTHING
        RETURNING hour
    )
    SELECT count(*) FROM logged;
$$;
