CREATE OR REPLACE PROCEDURE refresh_metrics(p_recount boolean DEFAULT FALSE, p_jobs integer DEFAULT NULL)
LANGUAGE plpgsql
AS $$
BEGIN
    CALL @schema@._run_job(
        @schema@._open_job('metrics', p_jobs, NULL, pg_catalog.jsonb_build_object('recount', p_recount IS TRUE))
    );
END
$$;

COMMENT ON PROCEDURE refresh_metrics IS
'Updates users, hourly_counts and place_weekly for the hours that changed, or with p_recount for all.';
GRANT EXECUTE ON PROCEDURE refresh_metrics TO geotweets_operator;
