CREATE OR REPLACE VIEW metrics_status AS
SELECT
    refreshed_at,
    NOT queue_every_hour
    AND NOT EXISTS (SELECT 1 FROM _stale_hours)
    AND NOT EXISTS (SELECT 1 FROM _unsettled_users) AS is_current
FROM _metrics_state;

COMMENT ON VIEW metrics_status IS 'When refresh_metrics last finished, and whether it has nothing to do.';
GRANT SELECT ON metrics_status TO geotweets_reader;
