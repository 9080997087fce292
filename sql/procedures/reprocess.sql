CREATE OR REPLACE PROCEDURE reprocess(p_first_day date, p_last_day date DEFAULT NULL, p_jobs integer DEFAULT NULL)
LANGUAGE plpgsql
AS $$
BEGIN
    CALL @schema@._run_job(@schema@._open_job('reprocess', p_jobs, @schema@._reprocess_span(p_first_day, p_last_day)));
END
$$;

COMMENT ON PROCEDURE reprocess IS 'Merges one day, or a range of days, again: changed or not, removals included.';
GRANT EXECUTE ON PROCEDURE reprocess TO geotweets_operator;
