-- The state of each hour that was tried.
CREATE OR REPLACE VIEW _hour_states AS
SELECT
    h.hour,
    CASE WHEN h.state = 'done' AND r.month IS NOT NULL THEN 'retired' ELSE h.state END AS state
FROM _hours AS h
LEFT JOIN _retired_months AS r ON r.month = date_trunc('month', h.hour);

CREATE OR REPLACE VIEW hour_status AS
SELECT
    h.hour,
    (
        SELECT s.state FROM _hour_states AS s
        WHERE s.hour = h.hour
    ) AS state,
    count(f.path) AS files,
    sum(f.size)::bigint AS bytes,
    sum(f.read)::bigint AS read,
    sum(f.kept)::bigint AS kept,
    sum(f.duplicate)::bigint AS duplicate,
    sum(f.rejected)::bigint AS rejected,
    sum(f.repaired)::bigint AS repaired,
    h.added,
    h.changed,
    h.removed,
    h.seconds,
    h.merged_at,
    h.attempted_at,
    h.error,
    h.hint,
    sum(f.forgotten)::bigint AS forgotten
FROM _hours AS h
LEFT JOIN _files AS f ON h.hour = f.hour
GROUP BY h.hour;

COMMENT ON VIEW hour_status IS
'One row an hour: done, retired, partial, failed or held. The counts are those of its last merge that succeeded.';
GRANT SELECT ON hour_status TO geotweets_reader;
