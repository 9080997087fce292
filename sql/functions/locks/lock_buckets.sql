CREATE OR REPLACE FUNCTION _lock_buckets(p_buckets bigint[])
RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT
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

COMMENT ON FUNCTION _lock_buckets IS 'Claims these ids, in _file_ids and in final_db, until the commit.';
