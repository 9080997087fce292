-- No SET clause, so that the planner inlines it, prunes partitions and skips unused columns.
CREATE OR REPLACE FUNCTION tweets_between(p_from timestamp, p_to timestamp)
RETURNS SETOF tweets
LANGUAGE sql STABLE PARALLEL SAFE
AS $$
    SELECT * FROM @schema@.tweets
    WHERE @schema@._id_is_near(message_id, p_from, p_to)
        -- coalesce hides this from the planner, which would expect it to thin out the ids' range again.
        AND coalesce(@schema@._date_is_within(tweet_date, p_from, p_to), FALSE)
    UNION ALL
    SELECT * FROM @schema@.tweets
    WHERE NOT @schema@._id_is_near(message_id, p_from, p_to)
        AND @schema@._date_is_within(tweet_date, p_from, p_to)
        AND @schema@._is_off_time(message_id, tweet_date);
$$;

COMMENT ON FUNCTION tweets_between IS
'The tweets from a UTC time up to, but not including, another. NULL leaves an end open.';
GRANT EXECUTE ON FUNCTION tweets_between TO geotweets_reader;
