CREATE OR REPLACE FUNCTION _date_is_within(p_tweet_date bigint, p_from timestamp, p_to timestamp)
RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
-- Unlike as_epoch, this rounds up and takes infinity. greatest and least skip a NULL.
RETURN p_tweet_date >= least(greatest(ceil(extract(EPOCH FROM p_from) * 1000), -9e18), 9e18)::bigint
AND p_tweet_date < greatest(least(ceil(extract(EPOCH FROM p_to) * 1000), 9e18), -9e18)::bigint;

COMMENT ON FUNCTION _date_is_within IS 'Whether a tweet_date lies from one UTC time up to another.';
GRANT EXECUTE ON FUNCTION _date_is_within TO geotweets_reader;
