-- final_db has a partition for each month of ids. These make them, and note each change to a month.

-- Where months meet an hour. Tweets of a retired month go to the logs and the export, but not to final_db.
-- Every other month gets its partition, unless the plan is only to be looked at.
CREATE OR REPLACE FUNCTION _claim_months(p_buckets bigint[], p_purpose text)
RETURNS void
LANGUAGE plpgsql
AS $$
DECLARE
    v_retired record;
BEGIN
    PERFORM _lock_table('final_db', 'ROW EXCLUSIVE');  -- Until the commit, no month is retired or reopened.
    FOR v_retired IN
        SELECT month, lowest, highest
        FROM _retired_months, _month_ids(month)
        WHERE EXISTS (SELECT FROM unnest(p_buckets) AS b WHERE b BETWEEN _id_bucket(lowest) AND _id_bucket(highest))
    LOOP
        INSERT INTO _retired_buckets SELECT * FROM _staged_buckets(v_retired.month) ON CONFLICT DO NOTHING;
        PERFORM _note_retired_for_metrics(p_buckets);
        PERFORM _note_retired_authors(v_retired.month) WHERE p_purpose <> 'look';
        PERFORM _stamp_months(ARRAY[v_retired.lowest], _is_refill());
        DELETE FROM pg_temp._staged_tweets WHERE message_id BETWEEN v_retired.lowest AND v_retired.highest;
        DELETE FROM pg_temp._rivals WHERE message_id BETWEEN v_retired.lowest AND v_retired.highest;
    END LOOP;

    IF p_purpose <> 'look' THEN
        PERFORM _ensure_partitions(
            ARRAY(SELECT unnest(ARRAY[lowest, highest]) FROM pg_temp._staged_ids),
            p_may_refill => p_purpose = 'reprocess'
        );
    END IF;
END
$$;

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

    -- The maker holds its partition until it has told the other caches, so this waits for that.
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
    -- As the default, it also takes the indexes, unless final_db's own name another.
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

-- Gives the months of these ids a new version.
CREATE OR REPLACE FUNCTION _stamp_months(p_ids bigint[], p_is_refill boolean DEFAULT FALSE)
RETURNS void
LANGUAGE plpgsql
AS $$
DECLARE
    v_months date[] := ARRAY(SELECT DISTINCT date_trunc('month', id_time(unnest(p_ids)))::date);
BEGIN
    -- Every extract reads the whole table, so earlier stamps go. One that is locked is another writer's to delete.
    DELETE FROM _month_stamps WHERE ctid = ANY (ARRAY(
        SELECT ctid FROM _month_stamps WHERE month = ANY (v_months) AND is_refill = p_is_refill FOR UPDATE SKIP LOCKED
    ));
    INSERT INTO _month_stamps (month, is_refill) SELECT unnest(v_months), p_is_refill;
END
$$;

-- A month's version is random, so it does not repeat for other rows after a backup is recovered.
-- Restoring a month changes only the part after the space.
CREATE OR REPLACE FUNCTION _month_versions()
RETURNS TABLE (month date, version text)
LANGUAGE sql STABLE SECURITY DEFINER
SET search_path FROM CURRENT
AS $$
    SELECT month, concat(bit_xor(stamp) FILTER (WHERE NOT is_refill), ' ', bit_xor(stamp) FILTER (WHERE is_refill))
    FROM _month_stamps GROUP BY month;
$$;
GRANT EXECUTE ON FUNCTION _month_versions TO geotweets_reader;
