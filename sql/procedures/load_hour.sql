CREATE OR REPLACE PROCEDURE load_hour(p_hour anycompatible)
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
SET jit = off
SET work_mem = '64MB'
AS $$
DECLARE
    v_hour timestamp := _utc(p_hour);
BEGIN
    PERFORM _prepare_staging();
    -- A job has listed the files, and may have read this hour together with others.
    IF (SELECT job_id FROM pg_temp._staging) IS NULL THEN
        PERFORM _list_files(_hour_span(v_hour));
        IF NOT EXISTS (SELECT FROM pg_temp._listing WHERE hour = v_hour) THEN
            RAISE NOTICE 'no files for %', _hour_label(v_hour);
        END IF;
    END IF;
    PERFORM _stage_hour(v_hour);
    PERFORM _refuse_altered_files();
    PERFORM _drop_forgotten(v_hour);
    PERFORM _refuse_bad_files();
END
$$;

COMMENT ON PROCEDURE load_hour IS 'Reads an hour''s files into cga_table and salzburg_table.';
GRANT EXECUTE ON PROCEDURE load_hour TO geotweets_operator;
