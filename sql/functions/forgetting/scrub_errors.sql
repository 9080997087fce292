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
    -- A cancelled run keeps its outcomes while its connection lasts. One that is ending has them locked.
    UPDATE _tasks SET result = result || jsonb_build_object('detail', _without_values(result ->> 'detail'))
    WHERE (call_id, task) IN (
        SELECT call_id, task FROM _tasks
        WHERE result ->> 'state' IN ('failed', 'held') AND result ->> 'detail' <> _without_values(result ->> 'detail')
        FOR UPDATE SKIP LOCKED
    );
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
