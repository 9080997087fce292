CREATE OR REPLACE FUNCTION _publish_export(p_hour timestamp, p_format text)
RETURNS void
LANGUAGE sql
SET search_path FROM CURRENT
AS $$
    SELECT _run_program(
        concat_ws(
            ' && ',
            _shell_words('chmod', '644', draft),
            _shell_words('sync', draft),
            _shell_words('test', '!', '-d', export),
            _shell_words('test', '!', '-d', in_other_format),
            _shell_words('mv', '-f', draft, export),
            _shell_words('rm', '-f', in_other_format),
            _shell_words('sync', output_dir)
        ),
        'publish ' || export
    )
    FROM
        settings,
        _export_path(p_hour, 'draft') AS draft,
        _export_path(p_hour, p_format) AS export,
        _export_path(p_hour, CASE p_format WHEN 'csv' THEN 'csv.gz' ELSE 'csv' END) AS in_other_format
    WHERE p_format <> 'off';
$$;

COMMENT ON FUNCTION _publish_export IS 'Syncs the draft and renames it into place. No rollback undoes this.';
