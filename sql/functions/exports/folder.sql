-- What lies in the export folder, and the identity that its mark must name.

-- Tells this archive from its copies. programs/export_folder.py adds to it.
CREATE OR REPLACE FUNCTION _archive_identity()
RETURNS text
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
AS $$
BEGIN
    -- A recovered dump or a clone has another server, database or schema, and a promoted standby another timeline.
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

-- Our files in the folder: those of these hours, or with NULL all. A kind is the name's ending.
-- is_accounted_for is NULL for a version that is not logged.
CREATE OR REPLACE FUNCTION _export_files(p_hours timestamp[] DEFAULT NULL)
RETURNS TABLE (
    hour timestamp, kind text, is_export boolean, path text, size bigint, mtime_ns bigint, is_accounted_for boolean
)
LANGUAGE sql SECURITY DEFINER
SET search_path FROM CURRENT
AS $$
    SELECT _prepare_staging();
    SELECT hour, kind, kind IN ('csv', 'csv.gz'), path, size, mtime_ns, (
        SELECT is_accounted_for FROM _export_versions AS v
        WHERE (v.hour, v.size, v.mtime_ns) = (found.hour, found.size, found.mtime_ns)
    )
    FROM jsonb_to_recordset((
        SELECT _ask_program(VARIADIC ARRAY['look', output_dir] || _stems_if_few(p_hours)) FROM settings
        WHERE p_hours IS DISTINCT FROM '{}'
    )) AS found (hour timestamp, kind text, path text, size bigint, mtime_ns bigint)
    WHERE p_hours IS NULL OR hour IN (SELECT unnest(p_hours));
$$;

-- These hours as a program's arguments. More would not fit in a command, and without any it takes all.
CREATE OR REPLACE FUNCTION _stems_if_few(p_hours timestamp[])
RETURNS text[]
LANGUAGE sql STABLE
AS $$
    SELECT ARRAY(SELECT to_char(unnest(p_hours), 'YYYY_MM_DD_HH24') WHERE cardinality(p_hours) <= 2000);
$$;

-- Records that an old export of this hour may hold a tweet that the latest request forgets. No merge undoes that.
CREATE OR REPLACE FUNCTION _note_touched_hour(p_hour timestamp)
RETURNS void
LANGUAGE sql
AS $$
    INSERT INTO _touched_hours SELECT p_hour, coalesce(max(request), 0) FROM _requests_to_forget
    ON CONFLICT (hour) DO UPDATE SET last_request = excluded.last_request;
$$;
