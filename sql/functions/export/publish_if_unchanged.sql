CREATE OR REPLACE FUNCTION _publish_if_unchanged(p_hour timestamp, p_action text, p_files jsonb)
RETURNS text
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
DECLARE
    v_data_dir text := (SELECT data_dir || '/' FROM settings);
    v_stem text := _export_path(p_hour, '');
    v_portion record;
    v_changed text;
BEGIN
    -- One program does both, because its start is much of a small hour's time.
    FOR v_portion IN SELECT * FROM _in_portions(p_files) UNION ALL SELECT p_files, TRUE WHERE p_files = '[]' LOOP
        v_changed := _run_program(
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
        IF starts_with(v_changed, v_data_dir) THEN
            RETURN substr(v_changed, length(v_data_dir) + 1);
        END IF;
    END LOOP;
    RETURN NULL;
END
$$;

COMMENT ON FUNCTION _publish_if_unchanged IS
'Gives a file that no longer has this size and mtime. If there is none, it acts as programs/publishing.py says.';
