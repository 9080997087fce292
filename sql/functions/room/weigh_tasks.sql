CREATE OR REPLACE FUNCTION _weigh_tasks(p_call bigint)
RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT
SET jit = off
SET enable_nestloop = off  -- No statistics tell that a new call may have 100,000 tasks.
AS $$
DECLARE
    v_hours timestamp[] := ARRAY(SELECT hour FROM _tasks WHERE call_id = p_call);
BEGIN
    IF v_hours <> '{}' THEN
        UPDATE _tasks AS t
        SET db_bytes = e.db_bytes, export_bytes = e.export_bytes, db_growth = e.db_growth, export_growth = e.export_growth
        FROM _estimate_hours(v_hours) AS e
        WHERE t.call_id = p_call AND t.hour = e.hour;
    END IF;
END
$$;

COMMENT ON FUNCTION _weigh_tasks IS 'Notes what each hour of a run will write, so that the run can stop in time.';
