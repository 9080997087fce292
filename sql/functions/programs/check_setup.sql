CREATE OR REPLACE FUNCTION _check_setup()
RETURNS TABLE (subject text, ok boolean, detail text, fix text)
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
AS $$
DECLARE
    v_settings settings := (SELECT s FROM settings AS s);
    v_found jsonb;
BEGIN
    PERFORM _prepare_staging();
    BEGIN
        v_found := _ask_program('check', v_settings.data_dir, v_settings.output_dir);
    EXCEPTION WHEN SQLSTATE 'GT004' THEN
        RETURN QUERY SELECT 'feeder', FALSE, SQLERRM,
            'On the server, install geotweets where the server''s OS user can reach both it and '
            'its Python, and run `geotweets install` from there.';
        RETURN;
    END;

    RETURN QUERY SELECT 'feeder', TRUE,
        format('version %s, run as %s', v_settings.version, v_found ->> 'user'), NULL;
    RETURN QUERY
    SELECT
        f.subject,
        f.problem IS NULL,
        coalesce(f.problem, f.folder),
        CASE WHEN f.problem IS NOT NULL THEN format(f.fix, v_found ->> 'user', f.folder) END
    FROM (
        VALUES (
            'data folder', v_settings.data_dir, v_found ->> 'data_problem',
            'Let the OS user %s read %s, with its cga/ and sbg/, or install with another --data-dir.'
        ), (
            'output folder', v_settings.output_dir, v_found ->> 'output_problem',
            'Let the OS user %s write in %s, or install with another --output-dir.'
        )
    ) AS f (subject, folder, problem, fix);
END
$$;

COMMENT ON FUNCTION _check_setup IS 'Tries the feeder and both folders as the server, with a real COPY.';
GRANT EXECUTE ON FUNCTION _check_setup TO geotweets_operator;
