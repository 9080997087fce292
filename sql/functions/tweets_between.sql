-- No SET clause, so that the planner inlines it, prunes partitions and skips unused columns.
-- So it runs on the caller's search_path, and names the schema of every function and operator.
-- The two times are of unrelated types, so that Postgres converts neither to suit the other.
CREATE OR REPLACE FUNCTION tweets_between(p_from anycompatible, p_to anyelement)
RETURNS SETOF tweets
LANGUAGE sql STABLE PARALLEL SAFE
AS $$
    SELECT * FROM @schema@._warn_of_missing_months(@schema@._utc(p_from), @schema@._utc(p_to))
    UNION ALL
    SELECT * FROM @schema@.tweets
    WHERE message_id OPERATOR(pg_catalog.>=) @schema@._first_near_id(@schema@._utc(p_from))
        AND message_id OPERATOR(pg_catalog.<=) @schema@._last_near_id(@schema@._utc(p_to))
        -- coalesce hides this from the planner, which would expect it to thin out the ids' range again.
        AND coalesce(@schema@._date_is_within(tweet_date, @schema@._utc(p_from), @schema@._utc(p_to)), FALSE)
    UNION ALL
    SELECT * FROM @schema@._off_time_tweets(@schema@._utc(p_from), @schema@._utc(p_to))
    WHERE p_from IS NOT NULL OR p_to IS NOT NULL;
$$;

-- anyelement takes no bare literal.
CREATE OR REPLACE FUNCTION tweets_between(p_from anycompatible, p_to text)
RETURNS SETOF tweets
LANGUAGE sql STABLE PARALLEL SAFE
AS $$
    SELECT * FROM @schema@.tweets_between(p_from, @schema@._utc(p_to));
$$;

COMMENT ON FUNCTION tweets_between(anycompatible, anyelement) IS
'The tweets from one time up to, but not including, another. Without an offset a time is UTC. NULL leaves an end open.';
COMMENT ON FUNCTION tweets_between(anycompatible, text) IS 'The same, for an end that is written as a literal.';
GRANT EXECUTE ON FUNCTION tweets_between(anycompatible, anyelement), tweets_between(anycompatible, text)
TO geotweets_reader;
