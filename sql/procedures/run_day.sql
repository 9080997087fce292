CREATE OR REPLACE PROCEDURE run_day(p_day date DEFAULT NULL, p_jobs integer DEFAULT NULL)
LANGUAGE plpgsql
AS $$
DECLARE
    v_day pg_catalog.date := coalesce(p_day, @schema@._days_ago(1));
BEGIN
    CALL @schema@._run_job(@schema@._open_job('run', p_jobs, @schema@._day_span(v_day, v_day)));
END
$$;

COMMENT ON PROCEDURE run_day IS 'Loads the new or changed hours of a day; by default yesterday, UTC.';
GRANT EXECUTE ON PROCEDURE run_day TO geotweets_operator;
