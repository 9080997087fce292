-- To read a table is to run its owner's code: that of views, indexes, casts, domains and row policies.
-- So an import reads with that owner's rights, and not with those of the superuser who calls.
--
-- Code can undo SET ROLE, and can leave settings and deferred triggers behind a SECURITY DEFINER function. But Postgres
-- builds an index as the table's owner, in a "security-restricted operation", which allows none of this.
-- So the reading is done by the expression of an index, on a temporary table of one row.

-- Runs a statement as the source's owner. It may read pg_temp._source and insert into pg_temp._target,
-- which are views of these two queries.
CREATE OR REPLACE FUNCTION _run_as_owner(p_source_query text, p_target_query text, p_statement text)
RETURNS void
LANGUAGE plpgsql
AS $$
DECLARE
    v_objects_before oid[] := _temporary_objects();
    v_owner regrole;
    v_sandbox regclass;
BEGIN
    -- Making a view runs nothing. It lends our right to its tables, but its functions run as whoever reads it.
    EXECUTE 'CREATE TEMP VIEW _source AS ' || p_source_query;
    EXECUTE 'CREATE TEMP VIEW _target AS ' || p_target_query || ' WITH CHECK OPTION';
    v_owner := _owner_behind(to_regclass('pg_temp._source'));

    -- The owner may not enter our schema, and an index takes only a function that claims to be immutable.
    EXECUTE format($sql$
        CREATE FUNCTION pg_temp._execute(text) RETURNS boolean LANGUAGE plpgsql SET search_path FROM CURRENT
        AS 'BEGIN EXECUTE $1; RETURN TRUE; END';
        CREATE FUNCTION pg_temp._index_key(text) RETURNS boolean LANGUAGE plpgsql IMMUTABLE
        AS 'BEGIN RETURN pg_temp._execute($1); END';
        GRANT EXECUTE ON FUNCTION pg_temp._execute, pg_temp._index_key TO %1$s;
        GRANT SELECT ON pg_temp._source TO %1$s;
        GRANT INSERT ON pg_temp._target TO %1$s;
        CREATE TEMP TABLE _sandbox AS SELECT %2$L::text AS statement;
        ALTER TABLE pg_temp._sandbox OWNER TO %1$s
    $sql$, v_owner, p_statement);
    v_sandbox := to_regclass('pg_temp._sandbox');  -- Its owner can rename it.
    BEGIN
        EXECUTE 'CREATE INDEX _sandbox_index ON pg_temp._sandbox (pg_temp._index_key(statement))';
    EXCEPTION WHEN insufficient_privilege THEN
        RAISE 'the old table is read with the rights of %: %', v_owner, SQLERRM USING
            ERRCODE = 'insufficient_privilege',
            HINT = 'Grant that role what it lacks. The functions of geotweets take geotweets_reader.';
    END;
    EXECUTE format(
        'DROP TABLE %s; DROP VIEW pg_temp._source, pg_temp._target; DROP FUNCTION pg_temp._execute, pg_temp._index_key',
        v_sandbox
    );

    -- Some releases still allow a temporary type, which could stand in for another in the caller's later queries.
    IF _temporary_objects() <> v_objects_before THEN
        RAISE 'reading the old table made temporary objects, which belong to %', v_owner
            USING ERRCODE = 'insufficient_privilege', HINT = 'Import a plain copy of its rows.';
    END IF;
END
$$;

-- Whose rights a view of ours is read with: those of the nearest owner behind it who is no superuser.
-- A DBA's view of another's table is as much that other's code as the table itself.
CREATE OR REPLACE FUNCTION _owner_behind(p_view regclass)
RETURNS regrole
LANGUAGE plpgsql
AS $$
DECLARE
    v_owners regrole[];
BEGIN
    WITH RECURSIVE reached (catalog, object, owner) AS (
        SELECT 'pg_class'::regclass::oid, p_view::oid, NULL::oid
        UNION
        SELECT used.catalog, used.object, (
            SELECT refobjid FROM pg_shdepend JOIN pg_roles AS r ON r.oid = refobjid
            WHERE dbid = (SELECT oid FROM pg_database WHERE datname = current_database())
                AND (classid, objid, deptype) = (used.catalog, used.object, 'o')
                AND NOT rolsuper AND rolname <> 'geotweets_owner'
        )
        FROM reached, LATERAL (
            SELECT refclassid, refobjid FROM pg_depend
            WHERE (classid, objid) = (catalog, object) AND objid <> p_view AND refclassid <> 'pg_namespace'::regclass
            UNION ALL
            SELECT 'pg_rewrite'::regclass, oid FROM pg_rewrite
            WHERE catalog = 'pg_class'::regclass AND ev_class = object
            UNION ALL
            SELECT catalog, inhrelid FROM pg_inherits WHERE catalog = 'pg_class'::regclass AND inhparent = object
        ) AS used (catalog, object)
        WHERE owner IS NULL
    )
    SELECT array_agg(DISTINCT owner::regrole) INTO v_owners FROM reached WHERE owner IS NOT NULL;

    IF cardinality(v_owners) > 1 THEN
        RAISE 'the old table is made of what several roles own: %', array_to_string(v_owners, ', ') USING
            ERRCODE = 'insufficient_privilege',
            HINT = 'It is read with the rights of one. Make that one its owner, with ALTER TABLE ... OWNER TO.';
    END IF;
    RETURN coalesce(v_owners[1], quote_ident(current_user)::regrole);
END
$$;

CREATE OR REPLACE FUNCTION _temporary_objects()
RETURNS oid[]
LANGUAGE sql
AS $$
    SELECT ARRAY(
        SELECT objid FROM pg_depend WHERE (refclassid, refobjid) = ('pg_namespace'::regclass, pg_my_temp_schema())
        ORDER BY objid
    );
$$;
