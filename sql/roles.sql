-- Roles belong to the whole server, so every copy of the pipeline on it shares them.
DO $$
DECLARE
    v_role name;
    v_others text;
BEGIN
    FOREACH v_role IN ARRAY '{geotweets_owner, geotweets_operator, geotweets_reader}'::name[] LOOP
        IF to_regrole(v_role) IS NULL THEN
            EXECUTE format('CREATE ROLE %I NOLOGIN', v_role);
        END IF;
    END LOOP;

    IF NOT pg_has_role('geotweets_owner', 'pg_execute_server_program', 'USAGE') THEN
        -- Someone else may have made the role, to share in these rights.
        SELECT string_agg(quote_ident(rolname), ', ' ORDER BY rolname) INTO v_others
        FROM pg_roles
        WHERE NOT rolsuper AND pg_has_role(oid, 'geotweets_owner', 'MEMBER')
            AND (rolname <> 'geotweets_owner' OR rolcanlogin);
        IF v_others IS NOT NULL THEN
            RAISE 'geotweets_owner will run programs on the server, and these roles could act as it: %', v_others
            USING ERRCODE = 'invalid_grant_operation',
                HINT = 'Drop geotweets_owner if you did not make it. Or revoke it from them, and make it NOLOGIN.';
        END IF;
        GRANT pg_execute_server_program TO geotweets_owner;
    END IF;
    -- It tells whether another role's call still runs, and who keeps it waiting.
    IF NOT pg_has_role('geotweets_owner', 'pg_read_all_stats', 'USAGE') THEN
        GRANT pg_read_all_stats TO geotweets_owner;
    END IF;
    IF NOT pg_has_role('geotweets_operator', 'geotweets_reader', 'USAGE') THEN
        GRANT geotweets_reader TO geotweets_operator;
    END IF;

    -- Staging is temporary, and a site may have taken that right from PUBLIC.
    EXECUTE format('GRANT TEMPORARY ON DATABASE %I TO geotweets_owner', current_database());
END
$$;
