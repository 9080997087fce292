CREATE OR REPLACE FUNCTION _subset_windows(p_ids bigint[], p_within interval)
RETURNS SETOF tsrange
LANGUAGE sql STABLE
SET search_path FROM CURRENT
AS $$
    SELECT unnest(range_agg(tsrange(written, written + p_within, '[]')))
    FROM
        unnest(p_ids) AS id,
        -- A serial id does not carry its time, and a tweet without a position is not in the archive.
        coalesce((SELECT epoch_time(tweet_date) FROM final_db WHERE message_id = id), id_time(id)) AS written;
$$;

COMMENT ON FUNCTION _subset_windows IS 'The times in which a subset looks for answers to these tweets.';
GRANT EXECUTE ON FUNCTION _subset_windows TO geotweets_reader;
