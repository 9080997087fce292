CREATE OR REPLACE FUNCTION hourly_coverage(p_first_day date DEFAULT NULL, p_last_day date DEFAULT NULL)
RETURNS TABLE (hour timestamp, tweets bigint, sbg bigint, cga bigint, overlap bigint, problem text)
LANGUAGE sql STABLE
SET search_path FROM CURRENT
SET jit = off
SET work_mem = '64MB'
AS $$
    WITH logged AS (
        SELECT
            hour,
            sum(kept) AS tweets,
            coalesce(sum(kept) FILTER (WHERE feed = 'sbg'), 0) AS sbg,
            coalesce(sum(kept + duplicate) FILTER (WHERE feed = 'cga'), 0) AS cga,
            coalesce(sum(kept) FILTER (WHERE feed = 'cga'), 0) AS cga_only
        FROM file_log
        WHERE hour >= coalesce(p_first_day, '-infinity') AND hour < coalesce(p_last_day + 1, 'infinity')
        GROUP BY hour
    ), counted AS (
        -- The logs know only the overlap within an hour, and nothing of imported tweets.
        SELECT hour, sum(tweets) AS tweets, coalesce(sum(tweets) FILTER (WHERE feed = 'cga'), 0) AS cga_only
        FROM hourly_counts
        WHERE hour >= coalesce(p_first_day, '-infinity') AND hour < coalesce(p_last_day + 1, 'infinity')
        GROUP BY hour
    )
    SELECT
        hour,
        -- Current metrics have counted each tweet, though perhaps in another hour than its file's.
        CASE WHEN missing.state IS NULL THEN coalesce(
            counted.tweets, logged.tweets * (SELECT (NOT is_current)::integer FROM metrics_status)
        )::bigint END,
        sbg::bigint,
        cga::bigint,
        (cga - least(coalesce(counted.cga_only, logged.cga_only), cga))::bigint,
        problems.problem
    FROM logged FULL JOIN counted USING (hour)
    FULL JOIN _hour_problems(p_first_day, p_last_day) AS problems USING (hour)
    LEFT JOIN missing_months(p_first_day, p_last_day) AS missing ON hour <@ missing.hours
    ORDER BY hour;
$$;

COMMENT ON FUNCTION hourly_coverage IS
'Each hour''s tweets, what each feed delivered, the CGA records that added no tweet, and its worst problem.';
GRANT EXECUTE ON FUNCTION hourly_coverage TO geotweets_reader;
