CREATE OR REPLACE FUNCTION _staged_buckets(p_month date)
RETURNS SETOF _retired_buckets
LANGUAGE sql STABLE
SET search_path FROM CURRENT
AS $$
    SELECT DISTINCT p_month, _id_bucket(message_id), date_trunc('hour', tweet_date)
    FROM _month_ids(p_month), pg_temp._staged_tweets
    WHERE message_id BETWEEN lowest AND highest AND tweet_date IS NOT NULL;
$$;

COMMENT ON FUNCTION _staged_buckets IS 'What _retired_buckets must know of the staged tweets of a month.';
