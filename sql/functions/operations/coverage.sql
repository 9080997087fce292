CREATE OR REPLACE FUNCTION _coverage(p_first_day date, p_last_day date)
RETURNS TABLE (hour timestamp, state text)
LANGUAGE sql STABLE SECURITY DEFINER
SET search_path FROM CURRENT
AS $$
    SELECT
        hour,
        CASE
            WHEN hour IN (SELECT r.hour FROM running_hours AS r) THEN 'running'
            WHEN h.state <> 'done' THEN h.state
            WHEN m.state IS NOT NULL THEN m.state
            WHEN h.state IS NULL THEN 'missing'
            ELSE coalesce(g.gap, 'complete')
        END
    FROM generate_series(p_first_day::timestamp, p_last_day + time '23:00', interval '1 hour') AS hour
    LEFT JOIN _hours AS h USING (hour)
    LEFT JOIN (
        -- Of two gaps, the one to show is a damaged file, and then a thin feed.
        SELECT hour, coalesce(max(gap) FILTER (WHERE gap ^@ 'damaged'), max(gap)) AS gap
        FROM _find_gaps(_day_span(p_first_day, p_last_day))
        GROUP BY hour
    ) AS g USING (hour)
    LEFT JOIN missing_months(p_first_day, p_last_day) AS m ON hour <@ m.hours
    ORDER BY hour;
$$;

COMMENT ON FUNCTION _coverage IS
'Each hour of these days: complete, its gap, the state of its missing month, or running, partial, failed or held.';
GRANT EXECUTE ON FUNCTION _coverage TO geotweets_reader;
