CREATE OR REPLACE FUNCTION _off_time_tweets(p_from timestamp, p_to timestamp)
RETURNS SETOF tweets
LANGUAGE plpgsql STABLE PARALLEL SAFE ROWS 1
SET search_path FROM CURRENT
SET jit = off
SET plan_cache_mode = force_custom_plan
AS $$
DECLARE
    v_first bigint;
    v_last bigint;
BEGIN
    FOR v_first, v_last IN SELECT * FROM _off_time_ranges(p_from, p_to) LOOP
        RETURN QUERY
        SELECT * FROM tweets
        WHERE message_id BETWEEN v_first AND v_last
            AND _is_off_time(message_id, tweet_date) AND _date_is_within(tweet_date, p_from, p_to);
    END LOOP;
END
$$;

COMMENT ON FUNCTION _off_time_tweets IS 'The tweets of these times whose ids are not near them. There are seldom any.';
GRANT EXECUTE ON FUNCTION _off_time_tweets TO geotweets_reader;
