CREATE OR REPLACE FUNCTION _check_roles()
RETURNS TABLE (subject text, ok boolean, detail text, fix text)
LANGUAGE sql STABLE
SET search_path FROM CURRENT
AS $$
    WITH problems (detail, fix) AS (
        SELECT format('%s lacks %s', member, needed), format('GRANT %s TO %s;', needed, member)
        FROM (
            VALUES
                ('geotweets_owner', 'pg_execute_server_program'),
                ('geotweets_owner', 'pg_write_server_files'),
                ('geotweets_operator', 'geotweets_reader')
        ) AS rights (member, needed)
        WHERE NOT pg_has_role(member, needed, 'USAGE')
        UNION ALL
        SELECT
            'geotweets_owner cannot make temporary tables',
            format('GRANT TEMPORARY ON DATABASE %I TO geotweets_owner;', current_database())
        WHERE NOT has_database_privilege('geotweets_owner', current_database(), 'TEMPORARY')
        UNION ALL
        SELECT 'geotweets_owner can log in, and run programs on the server', 'ALTER ROLE geotweets_owner NOLOGIN;'
        FROM pg_roles
        WHERE rolname = 'geotweets_owner' AND rolcanlogin
        UNION ALL
        SELECT
            format('%s has geotweets_owner, and so can run programs on the server', member::regrole),
            format('REVOKE geotweets_owner FROM %s;', member::regrole)
        FROM pg_auth_members
        WHERE roleid = 'geotweets_owner'::regrole
        UNION ALL
        SELECT format('PUBLIC may run %s of the routines', count(*)), 'Run `geotweets install`.'
        FROM pg_proc
        WHERE pronamespace = to_regnamespace(quote_ident(current_schema()))
            AND proowner = 'geotweets_owner'::regrole AND has_function_privilege('public', oid, 'EXECUTE')
        HAVING count(*) > 0
    )
    SELECT 'roles', FALSE, detail, fix FROM problems
    UNION ALL
    SELECT 'roles', TRUE, 'owner, operator and reader have their rights', NULL WHERE NOT EXISTS (TABLE problems);
$$;

COMMENT ON FUNCTION _check_roles IS 'A part of doctor: the roles have the rights that they need, and no dangerous one.';
