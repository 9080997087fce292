CREATE OR REPLACE PROCEDURE restore_month(p_month date, p_jobs integer DEFAULT NULL)
LANGUAGE plpgsql
AS $$
BEGIN
    CALL @schema@._run_job(
        @schema@._open_job('restore', p_jobs, NULL, pg_catalog.jsonb_build_object('month', p_month))
    );
END
$$;

COMMENT ON PROCEDURE restore_month IS
'Loads a month again that was retired, or dropped or emptied by hand. If it is stopped, call it again.';
GRANT EXECUTE ON PROCEDURE restore_month TO geotweets_operator;
