CREATE OR REPLACE FUNCTION _drop_checked_month(p_call bigint, p_round integer)
RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
SET jit = off
AS $$
DECLARE
    v_month date := ((_own_call(p_call, '_check_for_retirement')).arguments ->> 'month')::date;
    v_seconds integer := least(p_round, 30);
    v_partition regclass;
    v_news text;
BEGIN
    PERFORM _refuse_files_changed_since_check(p_call, v_month);
    BEGIN
        PERFORM _lock_metrics();
        -- Readers and loaders queue behind us meanwhile, so we wait briefly at first, and then let them by.
        PERFORM set_config('lock_timeout', v_seconds || 's', TRUE);
        PERFORM _lock_table('final_db', 'ACCESS EXCLUSIVE');

        IF NOT EXISTS (SELECT FROM _retired_months WHERE month = v_month) THEN
            v_partition := _partition_to_retire(v_month);
            IF _queue_unchecked_hours(p_call, v_month) THEN
                RETURN FALSE;
            END IF;
            v_news := format('retired %s: dropped %s', to_char(v_month, 'YYYY-MM'), v_partition);
            IF pg_relation_size(v_partition) > 0 THEN  -- On a cluster, the rows lie elsewhere.
                v_news := v_news || ', which freed ' || pg_size_pretty(pg_total_relation_size(v_partition));
            END IF;
            EXECUTE format('DROP TABLE %s', v_partition);

            INSERT INTO _retired_months VALUES (v_month);
            INSERT INTO _retired_buckets
            SELECT DISTINCT seen.*
            FROM _tasks, jsonb_populate_recordset(NULL::_retired_buckets, result -> 'buckets') AS seen
            WHERE call_id = p_call;
            INSERT INTO _history (action, state, detail) VALUES ('retire', 'done', v_news);
            RAISE NOTICE '%', _for_client(v_news);
        END IF;
    EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
        RAISE NOTICE 'waiting for other connections to finish with final_db';
        PERFORM pg_sleep(v_seconds);
        RETURN FALSE;
    END;
    DELETE FROM _calls WHERE call_id = p_call;
    RETURN TRUE;
END
$$;

COMMENT ON FUNCTION _drop_checked_month IS
'The last step of retire_month. False if final_db was busy, or if more hours must be checked first.';
GRANT EXECUTE ON FUNCTION _drop_checked_month TO geotweets_operator;
