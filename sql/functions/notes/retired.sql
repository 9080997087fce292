-- Tweets of a retired month go to the logs and the export, but not to final_db. Notes stand in for their rows.

-- Notes the staged tweets of retired months, for the metrics, for a search for users and for Parquet copies.
CREATE OR REPLACE FUNCTION _note_retired_tweets(p_hour timestamp)
RETURNS void
LANGUAGE plpgsql
AS $$
DECLARE
    v_month date;
BEGIN
    PERFORM _lock_table('final_db', 'ROW EXCLUSIVE');  -- Until the commit, no month is retired or reopened.
    FOR v_month IN SELECT _retired_months_of(p_hour) LOOP
        INSERT INTO _retired_buckets SELECT * FROM _staged_buckets(v_month) ON CONFLICT DO NOTHING;
        PERFORM _note_retired_for_metrics(_buckets_of_hour(p_hour));
        PERFORM _note_retired_authors(v_month);
        PERFORM _stamp_months(ARRAY[first_id_at(v_month)], _is_refill()) WHERE NOT _is_redaction(p_hour);
    END LOOP;
END
$$;

-- The retired months in which the staged hour may have, or have had, a tweet.
CREATE OR REPLACE FUNCTION _retired_months_of(p_hour timestamp)
RETURNS SETOF date
LANGUAGE plpgsql STABLE
AS $$
BEGIN
    RETURN QUERY
    SELECT month FROM _retired_months, _month_ids(month)
    WHERE EXISTS (
        SELECT FROM unnest((SELECT _buckets_of_hour(p_hour))) AS bucket
        WHERE bucket BETWEEN _id_bucket(lowest) AND _id_bucket(highest)
    );
END
$$;

-- What _retired_buckets must know of the staged tweets of a month.
CREATE OR REPLACE FUNCTION _staged_buckets(p_month date)
RETURNS SETOF _retired_buckets
LANGUAGE sql STABLE
SET search_path FROM CURRENT
AS $$
    SELECT DISTINCT p_month, _id_bucket(message_id), date_trunc('hour', tweet_date)
    FROM _month_ids(p_month), pg_temp._staged_tweets
    WHERE message_id BETWEEN lowest AND highest AND tweet_date IS NOT NULL;
$$;
