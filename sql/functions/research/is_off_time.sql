CREATE OR REPLACE FUNCTION _is_off_time(p_message_id bigint, p_tweet_date bigint)
RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
-- The first test must be spelled like the condition of the index. The second says the same as an
-- equality, which the planner takes to be rare: it would otherwise expect a third of all rows.
RETURN abs((p_message_id >> 22) + 1288834974657 - p_tweet_date) > 60000
AND least(abs((p_message_id >> 22) + 1288834974657 - p_tweet_date), 60001) = 60001;

COMMENT ON FUNCTION _is_off_time IS 'Whether id and time are over a minute apart, as in final_db_off_time.';
GRANT EXECUTE ON FUNCTION _is_off_time TO geotweets_reader;
