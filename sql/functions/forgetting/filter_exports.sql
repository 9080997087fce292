CREATE OR REPLACE FUNCTION _filter_exports(p_hour timestamp, p_ids bigint[])
RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
DECLARE
    v_command text := _program('filter_exports', _export_path(p_hour, ''));
BEGIN
    -- The ids go by a table and a pipe. A statement could reach the server's log, and a command `ps`.
    INSERT INTO pg_temp._program_output (line) SELECT unnest(p_ids);
    EXECUTE format('COPY pg_temp._program_output (line) TO PROGRAM %L', _piped(v_command));
    DELETE FROM pg_temp._program_output;
EXCEPTION WHEN external_routine_exception OR internal_error THEN
    PERFORM _run_program(v_command || ' </dev/null', 'filter an export');  -- Once more, to get the cause in words.
    RAISE 'cannot filter the export of %: it cannot be replaced, or the program was stopped', _hour_label(p_hour)
        USING ERRCODE = 'GT004';
END
$$;

COMMENT ON FUNCTION _filter_exports IS
'Rewrites those of an hour''s files in the output folder that hold these tweets.';
