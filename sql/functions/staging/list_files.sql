CREATE OR REPLACE FUNCTION _list_files(p_span tsrange)
RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
DECLARE
    v_data_dir text := (SELECT data_dir FROM settings);
    v_command text := _program(
        'feeder', 'list', v_data_dir, _hour_label(lower(p_span)), _hour_label(upper(p_span))
    );
BEGIN
    TRUNCATE pg_temp._listing;
    BEGIN
        EXECUTE format('COPY pg_temp._listing FROM PROGRAM %L (ENCODING UTF8)', _piped(v_command));
    EXCEPTION WHEN external_routine_exception OR bad_copy_file_format THEN
        -- Once more, to get the cause in words.
        PERFORM _run_program(v_command || ' >/dev/null', 'list the data folder');
        RAISE;
    END;
    ANALYZE pg_temp._listing (hour);

    PERFORM _refuse_unmounted(feed, absence = 'empty') FROM pg_temp._listing WHERE hour IS NULL AND absence IS NOT NULL;
END
$$;

COMMENT ON FUNCTION _list_files IS 'Fills the listing: the feed files of these hours, and ignored files.';
