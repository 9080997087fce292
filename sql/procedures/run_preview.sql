CREATE OR REPLACE PROCEDURE run_preview(p_first_day date, p_last_day date DEFAULT NULL, p_jobs integer DEFAULT NULL)
LANGUAGE plpgsql
AS $$
BEGIN
    CALL @schema@._run_job(@schema@._open_job('preview', p_jobs, @schema@._reprocess_span(p_first_day, p_last_day)));
END
$$;

COMMENT ON PROCEDURE run_preview IS
'preview_reprocess() on several connections. Its rows are left in preview_findings.';
GRANT EXECUTE ON PROCEDURE run_preview TO geotweets_operator;
