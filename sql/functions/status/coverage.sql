-- Which hours are complete, and what is wrong with the others.

-- Each hour of these days: its worst problem, or else running, missing or complete.
CREATE OR REPLACE FUNCTION _coverage(p_first_day date, p_last_day date, p_pending timestamp[] DEFAULT '{}')
RETURNS TABLE (hour timestamp, state text)
LANGUAGE sql STABLE
SET search_path FROM CURRENT
AS $$
    SELECT hour, CASE
        WHEN hour IN (SELECT r.hour FROM running_hours AS r) THEN 'running'
        ELSE coalesce(p.problem, CASE WHEN h.state IS NULL THEN 'missing' ELSE 'complete' END)
    END
    FROM generate_series(p_first_day::timestamp, p_last_day + time '23:00', interval '1 hour') AS hour
    LEFT JOIN _hours AS h USING (hour)
    LEFT JOIN _hour_problems(p_first_day, p_last_day, p_pending) AS p USING (hour)
    ORDER BY hour;
$$;

-- The one state of each hour that is not whole: its worst problem, which has the lowest rank. A gap lies in the
-- deliveries; any other problem is ours. The logs do not know the pending hours: _pending_deliveries gives them.
CREATE OR REPLACE FUNCTION _hour_problems(p_first_day date, p_last_day date, p_pending timestamp[] DEFAULT '{}')
RETURNS TABLE (hour timestamp, problem text, rank integer, is_gap boolean)
LANGUAGE sql STABLE SECURITY DEFINER
SET search_path FROM CURRENT
SET jit = off
AS $$
    SELECT DISTINCT ON (hour) hour, problem, array_position(ARRAY[
        'failed', 'held', 'dropped', 'detached', 'emptied', 'partly restored', 'retired', 'pending', 'partial',
        -- Salzburg has most of the tweets, and most of CGA's too.
        'missing', 'repeated sbg', 'no sbg', 'damaged sbg', 'thin sbg',
        'repeated cga', 'no cga', 'damaged cga', 'thin cga'
    ], problem) AS rank, is_gap
    FROM _day_span(p_first_day, p_last_day) AS span, LATERAL (
        SELECT hour, state, FALSE FROM _hour_states
        WHERE hour >= lower(span) AND hour < upper(span) AND state <> 'done'
        UNION ALL
        SELECT generate_series(
            greatest(lower(hours), lower(span), '2006-01-01'),
            least(upper(hours), upper(span)) - interval '1 hour', '1 hour'
        ), state, FALSE
        FROM missing_months(p_first_day, p_last_day)
        UNION ALL
        SELECT hour, 'pending', FALSE FROM unnest(p_pending) AS hour WHERE hour <@ span
        UNION ALL
        SELECT hour, gap, TRUE FROM _find_gaps(span)
    ) AS found (hour, problem, is_gap)
    ORDER BY hour, rank;
$$;
GRANT EXECUTE ON FUNCTION _hour_problems TO geotweets_reader;

-- The rows of the view gaps for these hours, without the cost of the rest.
CREATE OR REPLACE FUNCTION _find_gaps(p_span tsrange)
RETURNS TABLE (hour timestamp, gap text, sbg_rows bigint, cga_rows bigint, usual_rows bigint)
LANGUAGE sql STABLE SECURITY DEFINER
SET search_path FROM CURRENT
SET jit = off
SET work_mem = '64MB'
AS $$
    WITH repeated AS MATERIALIZED (
        SELECT * FROM _repeated_files(tsrange(lower(p_span) - interval '7 days', upper(p_span) + interval '7 days'))
    ),
    loaded AS (
        SELECT
            hour,
            sum(read - rejected) FILTER (WHERE feed = 'sbg' AND is_new)::bigint AS sbg_rows,
            sum(read - rejected) FILTER (WHERE feed = 'cga' AND is_new)::bigint AS cga_rows
        FROM _files, LATERAL (SELECT path NOT IN (SELECT path FROM repeated)) AS n (is_new)
        WHERE hour >= lower(p_span) - interval '7 days' AND hour < upper(p_span) + interval '7 days'
        GROUP BY hour
    ),
    calendar AS (
        SELECT *, array_agg(sbg_rows) OVER nearby AS sbg_nearby, array_agg(cga_rows) OVER nearby AS cga_nearby
        FROM loaded
        WINDOW nearby AS (PARTITION BY hour::time ORDER BY hour RANGE BETWEEN '7 days' PRECEDING AND '7 days' FOLLOWING)
    )
    -- Every hour without a file, but none after now, so that one misnamed file cannot add centuries.
    SELECT hour, 'missing', NULL::bigint, NULL::bigint, NULL::bigint
    FROM (
        SELECT generate_series(greatest(min(hour), lower(p_span)), least(max(hour), upper(p_span)), interval '1 hour')
        FROM _hours
        WHERE hour < now() AT TIME ZONE 'UTC'
        HAVING min(hour) IS NOT NULL
    ) AS h (hour)
    WHERE hour <@ p_span AND NOT EXISTS (SELECT FROM loaded AS l WHERE l.hour = h.hour)
    UNION ALL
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
    WHERE hour >= lower(p_span) AND hour < upper(p_span) AND (is_damaged OR is_cut)
    UNION ALL
    SELECT DISTINCT hour, 'repeated ' || feed, sbg_rows, cga_rows, NULL::bigint
    FROM repeated JOIN calendar USING (hour)
    -- Another file may have brought the hour's real tweets.
    WHERE hour <@ p_span AND coalesce(CASE feed WHEN 'sbg' THEN sbg_rows ELSE cga_rows END, 0) = 0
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
        AND f.has * 10 < ANY (f.nearby);  -- A quick test first, so that few hours need a median.
$$;
GRANT EXECUTE ON FUNCTION _find_gaps TO geotweets_reader;

-- The hours of the last week, up to the newest loaded one, that lack a feed or have a damaged or repeated file.
-- Failed and held hours have their own alerts. Those that a run has yet to load are left out too, as it takes them
-- in any order.
CREATE OR REPLACE FUNCTION _recent_gaps(p_max_age interval)
RETURNS SETOF timestamp
LANGUAGE sql
AS $$
    WITH feeds AS (
        SELECT feed, min(hour) AS first, max(hour) AS last, max(max(hour)) OVER () AS newest
        FROM _files
        WHERE hour < _utc(now())
        GROUP BY feed
        HAVING max(hour) >= _utc(now()) - p_max_age - interval '30 days 1 hour'  -- Otherwise the feed has ended.
    )
    SELECT hour
    FROM _find_gaps(tsrange(date_trunc('hour', _utc(now())) - interval '7 days', _utc(now())))
    JOIN feeds ON gap IN ('missing', 'no ' || feed, 'damaged ' || feed, 'repeated ' || feed)
    WHERE hour BETWEEN first AND newest
        AND (hour <= last OR last < newest - interval '1 day')  -- One feed may come a day after the other.
    EXCEPT
    SELECT hour FROM _hours WHERE error IS NOT NULL
    EXCEPT
    SELECT hour FROM _tasks
    WHERE step = '_load_task' AND state < 'done'
        AND job_id IN (SELECT job_id FROM _jobs WHERE _is_running(pid, started_at));
$$;
