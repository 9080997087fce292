CREATE OR REPLACE FUNCTION _survey_export_folder(
    OUT we text, OUT is_marked boolean, OUT drafts timestamp[], OUT problem text, OUT fix text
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
    v_found := _ask_program('survey', v_folder, _archive_identity());
    we := v_found ->> 'we';
    is_marked := (v_found ->> 'owner' = we AND v_claimed_by = we) IS TRUE;
    drafts := ARRAY(SELECT jsonb_array_elements_text(v_found -> 'drafts')::timestamp);

    IF v_found ->> 'owner' = we THEN
        RETURN;
    ELSIF NOT _was_dropped(v_found ->> 'owner', we) AND v_found ->> 'owner' IS NOT NULL THEN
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

COMMENT ON FUNCTION _survey_export_folder IS 'Why this archive may not write in its export folder, if it may not.';
