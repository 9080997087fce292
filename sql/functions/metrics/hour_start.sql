CREATE OR REPLACE FUNCTION _hour_start(p_tweet_date bigint)
RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
-- The shift makes times before 1970 round down too.
RETURN (p_tweet_date + 360000000000000) / 3600000 * 3600000 - 360000000000000;

COMMENT ON FUNCTION _hour_start IS 'The start of a time''s hour, in epoch milliseconds. Far cheaper than date_trunc.';
