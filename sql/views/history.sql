CREATE OR REPLACE VIEW history AS
SELECT
    at,
    who,
    action,
    hour,
    state,
    added,
    changed,
    removed,
    detail,
    hint,
    pid,
    entry
FROM _history;

COMMENT ON VIEW history IS 'Every attempt at an hour, and everything else that changed the archive.';
COMMENT ON COLUMN history.pid IS 'The backend that made the call, whichever connection did the work.';
GRANT SELECT ON history TO geotweets_reader;
