CREATE OR REPLACE FUNCTION _forgetting_alerts()
RETURNS SETOF text
LANGUAGE sql STABLE
SET search_path FROM CURRENT
AS $$
    SELECT format(
        'forgetting is unfinished (requests: %s, hours to search: %s, tweets to erase: %s, exports to filter: %s); '
        'the next run ends it, and so does `geotweets forget`', requests, unsearched, unerased, unscrubbed
    )
    FROM (
        SELECT
            (SELECT count(*) FROM _requests_to_forget WHERE finished_at IS NULL),
            (SELECT count(*) FROM _unsearched_hours),
            (SELECT coalesce(sum(cardinality(ids)), 0) FROM _erasures WHERE removed IS NULL AND request IS NOT NULL),
            (SELECT count(DISTINCT hour) FROM _unscrubbed_hours)
    ) AS work (requests, unsearched, unerased, unscrubbed)
    WHERE requests + unscrubbed > 0;
$$;

COMMENT ON FUNCTION _forgetting_alerts IS 'A part of status: what an interrupted or running erasure has yet to do.';
