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

-- Our files in the folder: those of up to some thousand hours, or with NULL all. A kind is the name's ending.
CREATE OR REPLACE FUNCTION _export_files(p_hours timestamp[] DEFAULT NULL)
RETURNS TABLE (hour timestamp, kind text, is_export boolean, path text, size bigint, written_at timestamptz)
LANGUAGE sql SECURITY DEFINER
SET search_path FROM CURRENT
AS $$
    SELECT _prepare_staging();
    SELECT hour, kind, kind IN ('csv', 'csv.gz'), path, size, to_timestamp(mtime_ns / 1e9)
    FROM settings, jsonb_to_recordset(
        _ask_program('look', output_dir, coalesce(to_jsonb(p_hours), 'null')::text)
    ) AS (hour timestamp, kind text, path text, size bigint, mtime_ns bigint);
$$;
