CREATE OR REPLACE FUNCTION _stale_alerts(p_newest_sbg timestamp, p_newest_cga timestamp, p_max_age interval)
RETURNS SETOF text
LANGUAGE sql STABLE
SET search_path FROM CURRENT
AS $$
    WITH limits AS (
        SELECT
            greatest(p_newest_sbg, p_newest_cga) AS newest,
            now() AT TIME ZONE 'UTC' - p_max_age - interval '1 hour' AS oldest_fresh
    )
    SELECT 'stale: ' || coalesce('the newest hour with tweets is ' || _hour_label(newest), 'no hour has tweets')
    FROM limits
    WHERE (newest >= oldest_fresh) IS NOT TRUE
    UNION ALL
    SELECT format('stale feed: the newest hour with tweets from %s is %s', feed.name, _hour_label(feed.newest))
    FROM limits, (VALUES ('Salzburg', p_newest_sbg), ('CGA', p_newest_cga)) AS feed (name, newest)
    -- After a month of alerts, a feed counts as ended.
    WHERE limits.newest >= oldest_fresh AND feed.newest <@ tsrange(oldest_fresh - interval '30 days', oldest_fresh);
$$;

COMMENT ON FUNCTION _stale_alerts IS 'A part of status: whether the archive, or one feed of it, has stopped.';
