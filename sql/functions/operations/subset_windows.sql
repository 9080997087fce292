CREATE OR REPLACE FUNCTION _subset_windows(p_ids bigint[], p_within interval)
RETURNS SETOF tsrange
LANGUAGE plpgsql STABLE
SET search_path FROM CURRENT
SET plan_cache_mode = force_custom_plan
AS $$
BEGIN
    RETURN QUERY
    SELECT unnest(range_agg(tsrange(written, written + p_within, '[]')))
    FROM
        unnest(p_ids) AS id
        LEFT JOIN (SELECT message_id, tweet_date FROM final_db WHERE message_id = ANY (p_ids) OFFSET 0) AS stored
            ON stored.message_id = id,
        -- A serial id does not carry its time, and a tweet without a position is not in the archive.
        coalesce(epoch_time(tweet_date), id_time(id)) AS written;
END
$$;

COMMENT ON FUNCTION _subset_windows IS 'The times in which a subset looks for answers to these tweets.';
GRANT EXECUTE ON FUNCTION _subset_windows TO geotweets_reader;
