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

COMMENT ON FUNCTION _mark_export_folder IS
'Makes this archive the export folder''s owner. No rollback undoes the mark.';
