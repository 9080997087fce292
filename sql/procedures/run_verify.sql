CREATE OR REPLACE PROCEDURE run_verify(
    p_first_day date DEFAULT NULL, p_last_day date DEFAULT NULL, p_jobs integer DEFAULT NULL,
    p_checksums boolean DEFAULT FALSE
)
LANGUAGE plpgsql
AS $$
BEGIN
    CALL @schema@._run_job(@schema@._open_job(
        'verify', p_jobs, @schema@._day_span(p_first_day, p_last_day),
        pg_catalog.jsonb_build_object('checksums', p_checksums)
    ));
END
$$;

COMMENT ON PROCEDURE run_verify IS 'verify() on several connections. Its rows are left in verify_findings.';
GRANT EXECUTE ON PROCEDURE run_verify TO geotweets_operator;
