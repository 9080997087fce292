CREATE OR REPLACE FUNCTION _scrub_errors()
RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
BEGIN
    UPDATE _history SET detail = _without_values(detail)
    WHERE state IN ('failed', 'held') AND detail <> _without_values(detail);
    UPDATE _hours SET error = _without_values(error)
    WHERE hour IN (SELECT hour FROM _hours WHERE error <> _without_values(error) ORDER BY hour FOR UPDATE);
    -- The note on an accepted file repeats its error.
    UPDATE _files SET notes = ARRAY(SELECT _without_values(unnest(notes)))
    WHERE file_id IN (
        SELECT file_id FROM _files
        WHERE EXISTS (SELECT FROM unnest(notes) AS note WHERE note <> _without_values(note))
        ORDER BY file_id
        FOR NO KEY UPDATE
    );
END
$$;

COMMENT ON FUNCTION _scrub_errors IS 'Takes what they quote out of the errors in history, hour_status and file_log.';
