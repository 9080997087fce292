CREATE OR REPLACE FUNCTION _find_gaps(p_span tsrange)
RETURNS TABLE (hour timestamp, gap text, sbg_rows bigint, cga_rows bigint, usual_rows bigint)
LANGUAGE sql STABLE SECURITY DEFINER
SET search_path FROM CURRENT
SET jit = off
SET work_mem = '64MB'
AS $$
    WITH deliveries AS (
        SELECT hour, feed, kept + duplicate AS tweets
        FROM _files
        WHERE hour >= lower(p_span) - interval '7 days' AND hour < upper(p_span) + interval '7 days'
        UNION ALL
        -- Every hour, but none after now, so that one misnamed file cannot add centuries.
        SELECT
            generate_series(
                greatest(min(hour), lower(p_span) - interval '7 days'),
                least(max(hour), upper(p_span) + interval '7 days'),
                interval '1 hour'
            ),
            NULL,
            NULL
        FROM _hours
        WHERE hour < now() AT TIME ZONE 'UTC'
        HAVING min(hour) IS NOT NULL
    ),
    loaded AS (
        SELECT
            hour,
            sum(tweets) FILTER (WHERE feed = 'sbg')::bigint AS sbg_rows,
            sum(tweets) FILTER (WHERE feed = 'cga')::bigint AS cga_rows
        FROM deliveries
        GROUP BY hour
    ),
    calendar AS (
        SELECT *, array_agg(sbg_rows) OVER nearby AS sbg_nearby, array_agg(cga_rows) OVER nearby AS cga_nearby
        FROM loaded
        WINDOW nearby AS (PARTITION BY hour::time ORDER BY hour ROWS BETWEEN 7 PRECEDING AND 7 FOLLOWING)
    )
    SELECT
        hour,
        CASE WHEN sbg_rows IS NOT NULL THEN 'no cga' WHEN cga_rows IS NOT NULL THEN 'no sbg' ELSE 'missing' END,
        sbg_rows,
        cga_rows,
        NULL::bigint
    FROM calendar
    WHERE hour <@ p_span AND (sbg_rows IS NULL OR cga_rows IS NULL)
    UNION ALL
    SELECT DISTINCT hour, 'damaged ' || feed, sbg_rows, cga_rows, NULL::bigint
    FROM _files JOIN calendar USING (hour)
    -- Accepting a sound file does it no harm.
    WHERE hour <@ p_span AND (
        notes <> '{}' AND EXISTS (SELECT FROM unnest(notes) AS note WHERE note ^@ 'accepted, though')
        OR rejected > 0 AND (path, size) IN (SELECT a.path, a.size FROM _accepted_files AS a)
    )
    UNION ALL
    SELECT hour, f.gap, sbg_rows, cga_rows, usual.median
    FROM
        calendar,
        LATERAL (
            VALUES ('thin sbg', sbg_rows, sbg_nearby), ('thin cga', cga_rows, cga_nearby)
        ) AS f (gap, has, nearby),
        LATERAL (
            SELECT percentile_disc(0.5) WITHIN GROUP (ORDER BY n DESC) AS median FROM unnest(f.nearby) AS n
        ) AS usual
    WHERE hour <@ p_span AND usual.median >= 20 AND f.has * 10 < usual.median
        AND f.has * 10 < ANY (f.nearby);  -- Implied, but it spares nearly every hour its median.
$$;

COMMENT ON FUNCTION _find_gaps IS 'The rows of the view gaps for these hours, without the cost of the rest.';
GRANT EXECUTE ON FUNCTION _find_gaps TO geotweets_reader;
