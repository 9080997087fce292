-- What may still hold a tweet in the database after its erasure. The receipt names it, and nothing here changes it.

CREATE OR REPLACE FUNCTION _copies_in_database()
RETURNS TABLE (kind text, name text)
LANGUAGE sql STABLE
AS $$
    WITH relations AS (SELECT *, format('%s.%I', relnamespace::regnamespace, relname) AS name FROM pg_class)
    SELECT 'former month', name FROM relations WHERE oid IN (SELECT _former_months())
    UNION
    SELECT 'materialized view', name FROM relations
    WHERE relkind = 'm' AND relispopulated AND oid IN (SELECT _views_on_archive())
    UNION
    SELECT 'imported table', coalesce(r.name, i.name)
    FROM _imported_tables AS i
    CROSS JOIN LATERAL (SELECT i.imports_oid = '_imports'::regclass AS has_valid_oid) AS known
    LEFT JOIN relations AS r ON r.name = i.name OR r.oid = i.table_oid AND has_valid_oid
    WHERE r.oid IS NOT NULL OR has_valid_oid IS NOT TRUE  -- Without its oid, a renamed table looks like a dropped one.
    UNION
    SELECT 'statistics', r.name
    FROM pg_index JOIN relations AS r ON r.oid IN (indrelid, indexrelid)
    WHERE indrelid::regclass::text IN (SELECT t.name FROM _touched_tables AS t) AND CASE
        WHEN r.oid = indrelid THEN NOT _may_analyze(indrelid)
        -- ANALYZE leaves the statistics of a partial index as they are if it samples none of its rows.
        ELSE r.reltuples = 0 AND indpred IS NOT NULL AND _has_statistics(indexrelid)
    END
    UNION
    -- A cluster's workers may keep statistics of final_db itself and of an emptied shard, and we cannot see them.
    SELECT 'statistics', name FROM relations
    WHERE oid = 'final_db'::regclass AND _is_distributed()
        AND EXISTS (SELECT FROM _touched_tables AS t WHERE starts_with(t.name, 'final_db_'))
    ORDER BY 1, 2;
$$;

-- The tables that were detached from an archive, and then renamed, moved or attached elsewhere. Our triggers and the
-- names of their indexes stay with them.
CREATE OR REPLACE FUNCTION _former_months()
RETURNS SETOF oid
LANGUAGE sql STABLE
AS $$
    SELECT marked.oid
    FROM (
        SELECT tgrelid FROM pg_trigger WHERE tgfoid = '_note_hand_edit'::regproc
        UNION
        SELECT indrelid FROM pg_index JOIN pg_class ON oid = indexrelid
        WHERE relname ~ '^final_db_\d{4}_\d\d_(pkey|tweet_date_idx)\d*$'
    ) AS marked (oid)
    JOIN pg_class AS root ON root.oid = coalesce(pg_partition_root(marked.oid), marked.oid)
    JOIN pg_namespace AS n ON n.oid = root.relnamespace
    WHERE NOT (n.nspowner = 'geotweets_owner'::regrole AND root.relname ~ '^final_db(_\d{4}_\d\d)?$');
$$;

-- The views, materialized or not, that read the archive or a former month, also through other views and functions.
CREATE OR REPLACE FUNCTION _views_on_archive()
RETURNS SETOF oid
LANGUAGE sql STABLE
AS $$
    WITH RECURSIVE readers (catalog, object) AS (
        SELECT tableoid, oid FROM pg_class
        WHERE relnamespace = quote_ident(current_schema())::regnamespace
            OR oid IN (SELECT _former_months() UNION SELECT partition FROM _partitions())
        UNION
        SELECT tableoid, oid FROM pg_proc WHERE pronamespace = quote_ident(current_schema())::regnamespace AND proretset
        UNION
        SELECT CASE WHEN rule.oid IS NULL THEN classid ELSE 'pg_class'::regclass END, coalesce(ev_class, objid)
        FROM readers
        JOIN pg_depend ON (refclassid, refobjid) = (catalog, object)
        LEFT JOIN pg_rewrite AS rule ON (rule.tableoid, rule.oid) = (classid, objid)
        WHERE classid IN ('pg_rewrite'::regclass, 'pg_proc'::regclass)
    )
    SELECT object FROM readers WHERE catalog = 'pg_class'::regclass;
$$;

-- The statement that takes what a request erased out of the tables' files, where dead rows keep it.
CREATE OR REPLACE FUNCTION _vacuum_statement(p_request integer)
RETURNS text
LANGUAGE sql STABLE
AS $$
    SELECT 'VACUUM FULL ' || string_agg(format('%s.%I', relnamespace::regnamespace, relname), ', ' ORDER BY relname)
        || ', pg_catalog.pg_statistic, pg_catalog.pg_statistic_ext_data'
    FROM pg_class
    WHERE oid::regclass::text IN (SELECT name FROM _touched_tables WHERE request = p_request);
$$;
