CREATE OR REPLACE FUNCTION _drop_emptied_partition(p_call bigint, p_after date)
RETURNS date
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
SET jit = off
AS $$
DECLARE
    v_month date;
    v_name name;
    v_dependents text;
    v_has_final_db boolean := FALSE;
BEGIN
    PERFORM _own_call(p_call, '_run_hour');
    v_month := (SELECT min(month) FROM _thinned_months WHERE month > p_after);
    v_name := _partition_name(v_month);
    IF v_month IS NULL THEN
        RETURN NULL;
    END IF;

    -- Readers and loaders queue behind us while we wait for a lock, so we wait only briefly.
    SET LOCAL lock_timeout = '500ms';
    BEGIN
        IF _is_empty_partition(v_month) THEN
            IF EXISTS (SELECT FROM _files_of_month(v_month)) THEN
                RETURN v_month;  -- An hour that still lists such an id has yet to be reprocessed.
            END IF;
            PERFORM _lock_table('final_db', 'ACCESS EXCLUSIVE');
            v_has_final_db := TRUE;
            IF _is_empty_partition(v_month, p_lock => TRUE) THEN
                EXECUTE format('DROP TABLE %I', v_name);
                INSERT INTO _history (action, detail) VALUES ('drop', format('dropped the empty partition %s', v_name));
                RAISE NOTICE 'dropped the empty partition %', v_name;
            END IF;
        END IF;
    EXCEPTION
        WHEN dependent_objects_still_exist THEN
            GET STACKED DIAGNOSTICS v_dependents = PG_EXCEPTION_DETAIL;
            RAISE NOTICE 'kept the empty partition %: %', v_name, _for_client(v_dependents);
            RETURN v_month;
        WHEN lock_not_available OR deadlock_detected THEN
            RAISE NOTICE '% is in use, so the next reprocess will drop what this one left empty',
                CASE WHEN v_has_final_db THEN v_name ELSE 'final_db' END;
            RETURN CASE WHEN v_has_final_db THEN v_month END;
    END;

    DELETE FROM _thinned_months
    WHERE ctid IN (SELECT ctid FROM _thinned_months WHERE month = v_month FOR UPDATE SKIP LOCKED);
    RETURN v_month;
END
$$;

COMMENT ON FUNCTION _drop_emptied_partition IS
'A step of reprocess: looks at the next month that lost rows, and drops its partition if it is empty. NULL at the end.';
GRANT EXECUTE ON FUNCTION _drop_emptied_partition TO geotweets_operator;
