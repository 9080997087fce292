-- final_db has a partition for each month of ids. These find and make them.

-- Gives final_db a partition for each month of these ids that is not retired.
CREATE OR REPLACE FUNCTION _ensure_partitions(p_ids bigint[], p_may_refill boolean DEFAULT FALSE)
RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
DECLARE
    v_month timestamp;
    v_exists boolean;
BEGIN
    FOR v_month IN SELECT DISTINCT date_trunc('month', id_time(id)) FROM unnest(p_ids) AS id LOOP
        CONTINUE WHEN EXISTS (SELECT FROM _retired_months WHERE month = v_month);
        v_exists := _open_partition(v_month);
        IF NOT v_exists THEN
            -- ATTACH needs this lock anyway. It keeps out other makers, but no reader or writer.
            PERFORM _lock_table('final_db', 'SHARE UPDATE EXCLUSIVE');
            v_exists := _open_partition(v_month);
        END IF;
        PERFORM _guard_missing_month(v_month::date, p_may_refill);
        PERFORM _create_partition(v_month) WHERE NOT v_exists;
    END LOOP;
END
$$;

-- Makes sure that this connection sees the partition of a month. False if there is none.
CREATE OR REPLACE FUNCTION _open_partition(p_month timestamp)
RETURNS boolean
LANGUAGE plpgsql
AS $$
DECLARE
    v_name name := _partition_name(p_month);
BEGIN
    IF NOT _is_partition(v_name) THEN
        RETURN FALSE;
    END IF;

    -- Whoever made the partition keeps it locked until all other connections can see it, so we wait for that lock.
    -- Another order, or a weaker mode than writing needs, could deadlock with a DBA's DDL.
    EXECUTE format('LOCK TABLE ONLY final_db, %I IN ROW EXCLUSIVE MODE', v_name);
    RETURN TRUE;
EXCEPTION WHEN undefined_table THEN
    RETURN FALSE;  -- It was dropped while we waited.
END
$$;

-- Whether final_db has a partition of this name.
CREATE OR REPLACE FUNCTION _is_partition(p_name name)
RETURNS boolean
LANGUAGE plpgsql
AS $$
BEGIN
    -- A query, since the catalog cache may not yet know what another loader has just committed.
    RETURN EXISTS (
        SELECT FROM pg_class JOIN pg_inherits ON inhrelid = oid
        WHERE relname = p_name AND inhparent = 'final_db'::regclass
    );
END
$$;

-- Makes the partition of a month, in the tablespace of final_db.
CREATE OR REPLACE FUNCTION _create_partition(p_month timestamp)
RETURNS void
LANGUAGE plpgsql
SET default_tablespace = ''
AS $$
DECLARE
    v_end bigint := first_id_at(p_month + interval '1 month');
BEGIN
    -- Setting the default tablespace puts the partition's indexes there too.
    PERFORM set_config('default_tablespace', coalesce(_tablespace_of('final_db'), ''), TRUE);

    -- In two steps, because CREATE TABLE ... PARTITION OF waits behind readers.
    EXECUTE format('CREATE TABLE %I (LIKE final_db)', _partition_name(p_month));
    PERFORM _watch_partition(to_regclass(_partition_name(p_month)), p_month::date) WHERE NOT _is_distributed();
    EXECUTE format(
        'ALTER TABLE final_db ATTACH PARTITION %I FOR VALUES FROM (%s) TO (%s)',
        _partition_name(p_month), first_id_at(p_month),
        coalesce(nullif(v_end, 9223372036854775807)::text, 'MAXVALUE')
    );
END
$$;

-- Where to put a table's partitions or indexes. NULL is the database's own tablespace. Fails if we may not.
CREATE OR REPLACE FUNCTION _tablespace_of(p_table regclass)
RETURNS name
LANGUAGE plpgsql STABLE
AS $$
DECLARE
    v_tablespace name := (
        SELECT spcname FROM pg_class AS c JOIN pg_tablespace AS t ON t.oid = c.reltablespace WHERE c.oid = p_table
    );
BEGIN
    IF NOT has_tablespace_privilege(v_tablespace::text, 'CREATE') THEN
        RAISE '% lies in tablespace %, where the pipeline may not make anything', p_table, v_tablespace USING
            ERRCODE = 'object_not_in_prerequisite_state',
            HINT = format('As a superuser: GRANT CREATE ON TABLESPACE %I TO geotweets_owner.', v_tablespace);
    END IF;
    RETURN v_tablespace;
END
$$;

-- What the partition of final_db for the ids of this month is called.
CREATE OR REPLACE FUNCTION _partition_name(p_month timestamp)
RETURNS name
LANGUAGE sql STABLE
AS $$
    SELECT to_char(p_month, '"final_db_"YYYY_MM');
$$;

-- The partition that has just the ids of a month, whatever its name.
CREATE OR REPLACE FUNCTION _partition_of(p_month date)
RETURNS regclass
LANGUAGE sql STABLE
AS $$
    SELECT partition FROM _partitions(), _month_ids(p_month) WHERE lower(ids) = lowest AND upper(ids) - 1 = highest;
$$;

-- The publications that send a partition's rows to logical replicas, under its own name or that of final_db.
CREATE OR REPLACE FUNCTION _publications_of(p_partition regclass)
RETURNS text
LANGUAGE sql STABLE
AS $$
    SELECT string_agg(DISTINCT quote_ident(p.pubname), ', ')
    FROM pg_class AS c
    JOIN pg_namespace AS n ON n.oid = c.relnamespace
    JOIN pg_publication_tables AS p ON (p.schemaname, p.tablename) = (n.nspname, c.relname)
    WHERE c.oid IN (p_partition, 'final_db'::regclass);
$$;

-- The partitions of final_db and their ids, read from the catalog without a lock.
CREATE OR REPLACE FUNCTION _partitions()
RETURNS TABLE (partition regclass, ids int8range)
LANGUAGE sql STABLE PARALLEL SAFE
SET search_path FROM CURRENT
AS $$
    SELECT
        c.oid::regclass,
        int8range(substring(bounds FROM 'FROM \(''?(-?\d+)')::bigint, substring(bounds FROM 'TO \(''?(-?\d+)')::bigint)
    -- pg_get_expr gets 0 for the table, which it would otherwise lock.
    FROM pg_inherits JOIN pg_class AS c ON c.oid = inhrelid, pg_get_expr(c.relpartbound, 0) AS bounds
    WHERE inhparent = 'final_db'::regclass;
$$;
GRANT EXECUTE ON FUNCTION _partitions TO geotweets_reader;
