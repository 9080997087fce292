CREATE OR REPLACE FUNCTION _is_staged(p_hour timestamp)
RETURNS boolean
LANGUAGE plpgsql STABLE
SET search_path FROM CURRENT
AS $$
BEGIN
    RETURN (
        SELECT coalesce(bool_and(
            (s.size, s.mtime_ns, s.max_rows)
            IS NOT DISTINCT FROM (l.size, l.mtime_ns, (SELECT max_rows FROM settings))
        ), FALSE)
        FROM (SELECT * FROM pg_temp._staged_files WHERE NOT missing) AS s
        FULL JOIN (SELECT * FROM pg_temp._listing WHERE hour = p_hour) AS l USING (path)
    ) AND NOT EXISTS (
        -- Another connection may have loaded a further file since ours were read.
        SELECT path FROM _files WHERE hour = p_hour EXCEPT SELECT path FROM pg_temp._staged_files
    ) AND NOT EXISTS (
        -- Or it may have accepted a file, which then gives more rows.
        SELECT FROM pg_temp._staged_files JOIN _accepted_files USING (path, size) WHERE NOT accepted
    );
END
$$;

COMMENT ON FUNCTION _is_staged IS 'Whether the staged hour is this one, with its files as they are listed.';
