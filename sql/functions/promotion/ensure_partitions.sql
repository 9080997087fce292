CREATE OR REPLACE FUNCTION _ensure_partitions(p_ids bigint[], p_may_refill boolean DEFAULT FALSE)
RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
DECLARE
    v_month timestamp;
    v_exists boolean;
    v_end bigint;
BEGIN
    FOR v_month IN SELECT DISTINCT date_trunc('month', id_time(id)) FROM unnest(p_ids) AS id LOOP
        v_exists := _open_partition(v_month);
        IF NOT v_exists THEN
            -- ATTACH needs this lock anyway. It keeps out other makers, but no reader or writer.
            LOCK TABLE ONLY final_db IN SHARE UPDATE EXCLUSIVE MODE;
            v_exists := _open_partition(v_month);
        END IF;
        PERFORM _guard_missing_month(v_month::date, p_may_refill);
        CONTINUE WHEN v_exists;

        -- In two steps, because CREATE TABLE ... PARTITION OF waits behind readers.
        v_end := first_id_at(v_month + interval '1 month');
        EXECUTE format('CREATE TABLE %I (LIKE final_db)', _partition_name(v_month));
        EXECUTE format(
            'ALTER TABLE final_db ATTACH PARTITION %I FOR VALUES FROM (%s) TO (%s)',
            _partition_name(v_month), first_id_at(v_month),
            coalesce(nullif(v_end, 9223372036854775807)::text, 'MAXVALUE')
        );
    END LOOP;
END
$$;

COMMENT ON FUNCTION _ensure_partitions IS 'Gives final_db a partition for each month of these ids.';
