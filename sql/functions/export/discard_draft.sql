CREATE OR REPLACE FUNCTION _discard_draft(p_hour timestamp)
RETURNS void
LANGUAGE sql
SET search_path FROM CURRENT
AS $$
    -- It runs on the way out of an error, which a second one must not hide.
    SELECT _run_program(_shell_words('rm', '-f', _export_path(p_hour, 'draft')) || ' || true', 'remove the draft');
$$;

COMMENT ON FUNCTION _discard_draft IS 'Removes an export that will not be published.';
