CREATE OR REPLACE FUNCTION estimate_run(
    p_first_day date DEFAULT NULL, p_last_day date DEFAULT NULL, p_jobs integer DEFAULT NULL
)
RETURNS TABLE (
    hours bigint,
    hours_to_hash bigint,
    database_bytes bigint,
    export_bytes bigint,
    seconds bigint,
    based_on_hours bigint,
    shortage text
)
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
SET jit = off
SET work_mem = '64MB'
AS $$
DECLARE
    v_pending timestamp[] := ARRAY(SELECT hour FROM pending_hours(p_first_day, p_last_day));
    v_to_merge timestamp[] := ARRAY(SELECT unnest(v_pending) EXCEPT SELECT hour FROM _touched_files());
BEGIN
    hours := cardinality(v_pending);
    hours_to_hash := hours - cardinality(v_to_merge);
    based_on_hours := (SELECT r.hours FROM _load_rates() AS r);
    SELECT
        coalesce(sum(e.db_growth), 0),
        coalesce(sum(e.export_growth), 0),
        CASE WHEN count(*) = 0 THEN 0 ELSE
            ceil(sum(e.seconds) / least(count(*), greatest(coalesce(p_jobs, (SELECT jobs FROM settings)), 1)))
        END
    INTO database_bytes, export_bytes, seconds
    FROM _estimate_hours(v_to_merge) AS e;
    IF v_to_merge <> '{}' THEN
        shortage := _short_disks(jsonb_build_object('final_db', database_bytes, 'exports', export_bytes));
    END IF;
    RETURN NEXT;
END
$$;

COMMENT ON FUNCTION estimate_run IS 'The disk and time that run_range would take, going by the hours loaded so far.';
GRANT EXECUTE ON FUNCTION estimate_run TO geotweets_operator;
