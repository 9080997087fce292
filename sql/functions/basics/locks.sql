-- The locks that an hour takes, in their order. docs/architecture.md lists them all.

-- Makes install wait until the commit. It is the first lock to take.
CREATE OR REPLACE FUNCTION _lock_out_install()
RETURNS void
LANGUAGE sql
SET search_path FROM CURRENT
AS $$
    LOCK TABLE settings IN ROW SHARE MODE;
$$;

-- Claims an hour, with its logs and its export, until the commit.
CREATE OR REPLACE FUNCTION _lock_hour(p_hour timestamp, p_wait boolean DEFAULT TRUE)
RETURNS boolean
LANGUAGE plpgsql
AS $$
DECLARE
    -- Each kind of lock is keyed by the table it guards, so copies of the pipeline never collide.
    v_kind integer := '_hours'::regclass::oid;
    v_key integer := _hour_number(lower(_hour_span(p_hour)));
BEGIN
    PERFORM _lock_out_install();
    IF NOT p_wait THEN
        RETURN pg_try_advisory_xact_lock(v_kind, v_key);
    END IF;
    PERFORM pg_advisory_xact_lock(v_kind, v_key);
    RETURN TRUE;
END
$$;

-- Claims these ids, in _file_ids and in final_db, until the commit.
CREATE OR REPLACE FUNCTION _lock_buckets(p_buckets bigint[])
RETURNS void
LANGUAGE plpgsql
AS $$
DECLARE
    v_slot integer;
BEGIN
    IF current_setting('transaction_isolation') <> 'read committed' THEN
        RAISE 'a merge needs READ COMMITTED, to see the hours that it waited for'
            USING ERRCODE = 'invalid_transaction_state';
    END IF;
    -- Folding quarter-hours of ids onto 128 slots bounds the locks, however scattered the ids.
    -- Taking them in order rules out a deadlock.
    FOR v_slot IN SELECT DISTINCT (bucket >> 4) & 127 FROM unnest(p_buckets) AS bucket ORDER BY 1 LOOP
        PERFORM pg_advisory_xact_lock('_file_ids'::regclass::oid::integer, v_slot);
    END LOOP;
END
$$;

-- LOCK TABLE ONLY, which a cluster keeps to its coordinator.
CREATE OR REPLACE FUNCTION _lock_table(p_table regclass, p_mode text)
RETURNS void
LANGUAGE plpgsql
AS $$
BEGIN
    EXECUTE format('LOCK TABLE ONLY %s IN %s MODE', p_table, p_mode);
END
$$;

-- Ends a block that only looks, such as a preview. The block catches SQLSTATE 'GT099', and Postgres rolls it
-- back. That frees its locks and undoes what it staged, while its variables keep what it found.
CREATE OR REPLACE FUNCTION _roll_back()
RETURNS void
LANGUAGE plpgsql
AS $$
BEGIN
    RAISE SQLSTATE 'GT099';
END
$$;
