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

COMMENT ON FUNCTION _export_path IS
'Where an hour''s export lies as ''csv'', ''csv.gz'' or ''draft''; with '''', its stem.';
