CREATE OR REPLACE FUNCTION _partition_to_retire(p_month date)
RETURNS regclass
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
DECLARE
    v_partition regclass := (
        SELECT partition FROM _partitions(), _month_ids(p_month) WHERE lower(ids) = lowest AND upper(ids) - 1 = highest
    );
BEGIN
    IF first_id_at(p_month) = 0 THEN
        PERFORM _refuse_retirement(
            p_month, 'the months up to November 2010 share one partition', 'Retire a later month.'
        );
    ELSIF p_month + interval '1 month' > _utc(now()) THEN
        PERFORM _refuse_retirement(p_month, 'it is not over', 'Retire an earlier month.');
    END IF;

    PERFORM _refuse_retirement(p_month, problem, fix) FROM missing_months(p_month, p_month) WHERE month = p_month;
    IF v_partition IS NULL THEN
        PERFORM _refuse_retirement(p_month, 'final_db has no partition for it', 'There is nothing to free.');
    END IF;

    PERFORM _refuse_retirement(
        p_month, 'it has rows imported from ' || string_agg(path, ', ' ORDER BY path), 'No file could bring them back.'
    )
    FROM _files
    WHERE feed = 'import' AND file_id IN (SELECT _files_of_month(p_month))
    HAVING count(*) > 0;

    PERFORM _refuse_retirement(
        p_month,
        format('these depend on %s: %s', v_partition, string_agg(DISTINCT pg_describe_object(classid, objid, 0), ', ')),
        'Drop them, or have them use final_db.'
    )
    FROM pg_depend AS d
    WHERE deptype = 'n'
        AND (refclassid, refobjid) IN (
            VALUES ('pg_class'::regclass::oid, v_partition::oid),
            ('pg_type'::regclass, (SELECT reltype FROM pg_class WHERE oid = v_partition))
        )
        -- Its own constraints, triggers and policies go with it.
        AND NOT EXISTS (
            SELECT FROM pg_depend AS own
            WHERE (own.classid, own.objid, own.refobjid) = (d.classid, d.objid, v_partition) AND own.deptype = 'a'
        )
    HAVING count(*) > 0;
    RETURN v_partition;
END
$$;

COMMENT ON FUNCTION _partition_to_retire IS 'A month''s partition, unless the database shows why it must stay.';
