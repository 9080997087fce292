CREATE OR REPLACE PROCEDURE retire_month(p_month date, p_jobs integer DEFAULT NULL)
LANGUAGE plpgsql
AS $$
BEGIN
    CALL @schema@._run_job(@schema@._open_job('retire', p_jobs, NULL, pg_catalog.jsonb_build_object('month', p_month)));
END
$$;

COMMENT ON PROCEDURE retire_month IS
'Drops the partition of a month, once its files have given every row again. Exports, logs and metrics stay.';
GRANT EXECUTE ON PROCEDURE retire_month TO geotweets_operator;
