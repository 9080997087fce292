CREATE OR REPLACE FUNCTION _recount_hours(p_hours timestamp[], p_retired final_db[])
RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT
SET jit = off
SET work_mem = '64MB'
SET plan_cache_mode = force_custom_plan
AS $$
DECLARE
    v_present record;
BEGIN
    PERFORM _open_partition(month) FROM (SELECT DISTINCT date_trunc('month', unnest(p_hours))) AS touched (month);
    v_present := _count_hours(p_hours, p_retired);

    DELETE FROM hourly_counts WHERE hour = ANY (p_hours);
    INSERT INTO hourly_counts SELECT * FROM unnest(v_present.counts);
    PERFORM _recount_users(p_hours, v_present.user_hours, v_present.profiles);
    PERFORM _recount_places(p_hours, v_present.places);
END
$$;

COMMENT ON FUNCTION _recount_hours IS 'Brings the metrics up to date for some hours that lie close together.';
