CREATE OR REPLACE FUNCTION _staging_is_current(p_hour timestamp)
RETURNS boolean
LANGUAGE sql STABLE
SET search_path FROM CURRENT
AS $$
    SELECT coalesce(bool_and(
        (s.size, s.mtime_ns, s.max_rows)
        IS NOT DISTINCT FROM (l.size, l.mtime_ns, (SELECT max_rows FROM settings))
    ), FALSE)
    FROM (SELECT * FROM pg_temp.staged_files WHERE NOT missing) AS s
    FULL JOIN (SELECT * FROM pg_temp.listing WHERE hour = p_hour) AS l USING (path);
$$;

COMMENT ON FUNCTION _staging_is_current IS 'Whether the staging holds this hour at its listed versions.';
