CREATE OR REPLACE PROCEDURE run_range(
    p_first_day date DEFAULT NULL, p_last_day date DEFAULT NULL, p_jobs integer DEFAULT NULL
)
LANGUAGE plpgsql
AS $$
BEGIN
    CALL @schema@._run_job(@schema@._open_job('run', p_jobs, @schema@._day_span(p_first_day, p_last_day)));
END
$$;

COMMENT ON PROCEDURE run_range IS 'Loads the new or changed hours of these days. An end that is left out is open.';
GRANT EXECUTE ON PROCEDURE run_range TO geotweets_operator;
