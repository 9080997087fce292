CREATE OR REPLACE FUNCTION _feed_exports(p_hour timestamp)
RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
DECLARE
    v_command text := _program('exported_ids', _export_path(p_hour, ''));
BEGIN
    EXECUTE format(
        'COPY pg_temp._fed_rows (message_id, user_id) FROM PROGRAM %L (FORMAT csv, ENCODING UTF8)', _piped(v_command)
    );
EXCEPTION WHEN external_routine_exception OR bad_copy_file_format THEN
    PERFORM _run_program(v_command || ' >/dev/null', 'read an export');  -- Once more, to get the cause in words.
    RAISE;
END
$$;

COMMENT ON FUNCTION _feed_exports IS 'Adds to _fed_rows the id and the user of each row in an hour''s exports.';
