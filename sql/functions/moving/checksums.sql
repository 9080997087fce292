CREATE OR REPLACE FUNCTION _checksums(p_paths jsonb)
RETURNS TABLE (path text, size bigint, mtime_ns bigint, checksum text)
LANGUAGE sql
SET search_path FROM CURRENT
AS $$
    SELECT found.*
    FROM
        settings,
        _in_portions(p_paths) AS portion,
        jsonb_to_recordset(_ask_program('checksums', data_dir, portion.files::text))
            AS found (path text, size bigint, mtime_ns bigint, checksum text);
$$;

COMMENT ON FUNCTION _checksums IS
'Hashes files of the data folder. One that changes or cannot be read has no checksum.';
