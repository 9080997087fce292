CREATE OR REPLACE FUNCTION _discard_draft(p_hour timestamp, p_tries integer DEFAULT 3)
RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
BEGIN
    -- It runs on the way out of an error, which a second one must not hide.
    PERFORM _run_program(_shell_words('rm', '-f', _export_path(p_hour, 'draft')) || ' || true', 'remove the draft');
EXCEPTION WHEN query_canceled OR external_routine_exception THEN
    -- Postgres signals a cancel twice, and each signal can stop us, or the shell as it starts.
    PERFORM _discard_draft(p_hour, p_tries - 1) WHERE p_tries > 1;
    RAISE;
END
$$;

COMMENT ON FUNCTION _discard_draft IS 'Removes an export that will not be published.';
