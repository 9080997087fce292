-- The runs that went wrong, as entries of history.
CREATE OR REPLACE VIEW _failed_runs AS
SELECT
    job_id,
    coalesce(ended_at, started_at) AS at,
    who,
    CASE WHEN ended_at IS NULL THEN 'interrupted' ELSE 'failed' END AS state,
    coalesce(error, 'its connection or the server ended') AS detail,
    hint,
    pid,
    entry
FROM _runs
WHERE error IS NOT NULL OR ended_at IS NULL AND _was_interrupted(job_id);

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
FROM _history
UNION ALL
SELECT
    at,
    who,
    'call' AS action,
    NULL AS hour,
    state,
    NULL AS added,
    NULL AS changed,
    NULL AS removed,
    detail,
    hint,
    pid,
    entry
FROM _failed_runs;

COMMENT ON VIEW history IS 'Every attempt at an hour, each run that went wrong, and all else that changed the archive.';
COMMENT ON COLUMN history.pid IS 'The backend that made the call, whichever connection did the work.';
GRANT SELECT ON history TO geotweets_reader;
