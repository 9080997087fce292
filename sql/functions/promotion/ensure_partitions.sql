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

COMMENT ON FUNCTION _ensure_partitions IS 'Gives final_db a partition for each month of these ids that is not retired.';
