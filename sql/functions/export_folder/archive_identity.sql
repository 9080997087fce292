CREATE OR REPLACE FUNCTION _archive_identity()
RETURNS text
LANGUAGE plpgsql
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

COMMENT ON FUNCTION _archive_identity IS 'Tells this archive from its copies. programs/export_folder.py adds to it.';
