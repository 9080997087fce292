CREATE OR REPLACE FUNCTION _free_connections()
RETURNS integer
LANGUAGE sql
SET search_path FROM CURRENT
AS $$
    SELECT pg_stat_clear_snapshot();
    SELECT least(
        current_setting('max_connections')::integer - current_setting('superuser_reserved_connections')::integer
        - coalesce(current_setting('reserved_connections', TRUE)::integer, 0) - used.in_all,
        CASE WHEN NOT r.rolsuper THEN nullif(r.rolconnlimit, -1) - used.by_caller END,
        CASE WHEN NOT r.rolsuper THEN nullif(d.datconnlimit, -1) - used.here END
    )
    FROM pg_roles AS r, pg_database AS d, (
        SELECT
            count(datid),
            count(datid) FILTER (WHERE usename = session_user),
            count(datid) FILTER (WHERE datname = current_database())
        FROM pg_stat_activity
    ) AS used (in_all, by_caller, here)
    WHERE r.rolname = session_user AND d.datname = current_database();
$$;

COMMENT ON FUNCTION _free_connections IS
'How many more connections the caller may open. Workers connect as a superuser, whom the server would not limit.';
