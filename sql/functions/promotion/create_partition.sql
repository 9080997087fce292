CREATE OR REPLACE FUNCTION _create_partition(p_month timestamp)
RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT
SET default_tablespace = ''
AS $$
DECLARE
    v_end bigint := first_id_at(p_month + interval '1 month');
BEGIN
    -- As the default, it also takes the indexes, unless final_db's own name another.
    PERFORM set_config('default_tablespace', coalesce(_tablespace_of('final_db'), ''), TRUE);

    -- In two steps, because CREATE TABLE ... PARTITION OF waits behind readers.
    EXECUTE format('CREATE TABLE %I (LIKE final_db)', _partition_name(p_month));
    EXECUTE format(
        'ALTER TABLE final_db ATTACH PARTITION %I FOR VALUES FROM (%s) TO (%s)',
        _partition_name(p_month), first_id_at(p_month),
        coalesce(nullif(v_end, 9223372036854775807)::text, 'MAXVALUE')
    );
END
$$;

COMMENT ON FUNCTION _create_partition IS 'Makes the partition of a month, in the tablespace of final_db.';
