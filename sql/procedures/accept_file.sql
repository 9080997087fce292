CREATE OR REPLACE PROCEDURE accept_file(p_path text)
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
AS $$
DECLARE
    v_file record;
BEGIN
    PERFORM _prepare_staging();
    PERFORM _list_files(_day_span(NULL, NULL));
    SELECT l.* INTO v_file
    FROM pg_temp._listing AS l, settings AS s
    WHERE l.hour IS NOT NULL AND p_path IN (l.path, s.data_dir || '/' || l.path);
    IF NOT FOUND THEN
        RAISE 'the data folder has no feed file %', p_path
            USING ERRCODE = 'undefined_file', HINT = 'Name it as hour_status does, like ''sbg/2020_9_11_00.csv.gz''.';
    END IF;

    INSERT INTO _accepted_files (path, size, mtime_ns, checksum)
    SELECT path, size, mtime_ns, checksum FROM _checksums(jsonb_build_array(v_file.path))
    ON CONFLICT (path, size, mtime_ns) DO UPDATE SET checksum = excluded.checksum;
    INSERT INTO _history (action, hour, detail) VALUES ('accept', v_file.hour, v_file.path);
    RAISE NOTICE 'accepted this version of %; CALL %.run_day(%) loads it',
        _for_client(v_file.path), quote_ident(current_schema()), quote_literal(to_char(v_file.hour, 'YYYY-MM-DD'));
END
$$;

COMMENT ON PROCEDURE accept_file IS 'Lets the present version of a bad file load as far as it is readable.';
GRANT EXECUTE ON PROCEDURE accept_file TO geotweets_operator;
