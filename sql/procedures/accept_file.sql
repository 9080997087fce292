CREATE OR REPLACE PROCEDURE accept_file(p_path text)
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
AS $$
DECLARE
    v_file record;
BEGIN
    PERFORM _prepare_staging();
    PERFORM _list_files(_day_span(NULL, NULL));
    -- An error shows a control character in a name as a question mark.
    SELECT l.*, count(*) OVER () AS matches INTO v_file
    FROM pg_temp._listing AS l, settings AS s
    WHERE l.hour IS NOT NULL AND (
        p_path IN (l.path, s.data_dir || '/' || l.path) OR strpos(p_path, '?') > 0 AND p_path = _for_client(l.path)
    );
    IF NOT FOUND THEN
        RAISE 'the data folder has no feed file %', _for_client(p_path)
            USING ERRCODE = 'undefined_file', HINT = 'Name it as hour_status does, like ''sbg/2020_9_11_00.csv.gz''.';
    ELSIF v_file.matches > 1 THEN
        RAISE 'several files are shown as %', _for_client(p_path)
            USING ERRCODE = 'ambiguous_parameter', HINT = 'Rename the one that you mean.';
    END IF;

    INSERT INTO _accepted_files (path, size, mtime_ns, checksum, accepted_at)
    SELECT path, size, mtime_ns, checksum, clock_timestamp()
    FROM _checksums(jsonb_build_array(v_file.path)) WHERE checksum IS NOT NULL
    ON CONFLICT (path, size, mtime_ns) DO UPDATE
    SET (checksum, accepted_by, accepted_at) = (excluded.checksum, excluded.accepted_by, excluded.accepted_at);
    IF NOT FOUND THEN
        RAISE '% cannot be read, or is changing', _for_client(v_file.path)
            USING ERRCODE = 'GT002', HINT = 'Call again once the server can read the whole file.';
    END IF;
    INSERT INTO _history (action, hour, detail) VALUES ('accept', v_file.hour, v_file.path);
    RAISE NOTICE 'accepted this version of %; CALL %.run_day(%) loads it',
        _for_client(v_file.path), quote_ident(current_schema()), quote_literal(to_char(v_file.hour, 'YYYY-MM-DD'));
END
$$;

COMMENT ON PROCEDURE accept_file IS 'Lets the present bytes of a bad or altered file load as far as they are readable.';
GRANT EXECUTE ON PROCEDURE accept_file TO geotweets_operator;
