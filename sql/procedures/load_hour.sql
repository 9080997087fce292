CREATE OR REPLACE PROCEDURE load_hour(p_hour timestamp)
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
SET jit = off
AS $$
DECLARE
    v_files jsonb;
    v_next_files jsonb;
BEGIN
    PERFORM _prepare_staging();
    IF EXISTS (SELECT FROM pg_temp.queue WHERE hour = p_hour AND running) THEN
        v_next_files := _files_to_read_ahead(p_hour);  -- A run lists its files once, at its start.
    ELSE
        PERFORM _list_files(_hour_span(p_hour));
    END IF;

    IF NOT _staging_is_current(p_hour) THEN
        PERFORM _clear_staging();
        v_files := _file_request(p_hour);
        IF v_files IS NULL THEN
            RAISE NOTICE 'no files for %', _hour_label(p_hour);
            RETURN;
        END IF;
        PERFORM _stage_files(p_hour, v_files, v_next_files);
    END IF;
    PERFORM _refuse_bad_files();
END
$$;

COMMENT ON PROCEDURE load_hour IS 'Reads an hour''s files into cga_table and salzburg_table.';
GRANT EXECUTE ON PROCEDURE load_hour TO geotweets_operator;
