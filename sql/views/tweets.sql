SELECT _refuse_added_columns();  -- One would displace the derived columns.

CREATE OR REPLACE VIEW tweets AS
SELECT
    *,  -- noqa: AM04
    epoch_time(tweet_date) AS created_at,
    date_trunc('hour', epoch_time(tweet_date)) AS hour,
    epoch_time(tweet_date)::date AS day,
    date_trunc('week', epoch_time(tweet_date))::date AS week,
    date_trunc('month', epoch_time(tweet_date))::date AS month,
    date_part('year', epoch_time(tweet_date))::integer AS year,
    date_part('isodow', epoch_time(tweet_date))::integer AS weekday,
    _client_name(source) AS client,
    _hashtags_in(tweet_text) AS hashtags,
    epoch_time(tweet_date) AT TIME ZONE 'UTC' AS written_at
FROM final_db;

COMMENT ON VIEW tweets IS 'final_db with derived values, in UTC. To select by time, use tweets_between().';
COMMENT ON COLUMN tweets.written_at IS 'The moment of tweet_date. AT TIME ZONE gives a local time of it.';
COMMENT ON COLUMN tweets.created_at IS 'written_at in UTC, without a zone.';
COMMENT ON COLUMN tweets.week IS 'The Monday of its week.';
COMMENT ON COLUMN tweets.month IS 'The first day of its month.';
COMMENT ON COLUMN tweets.weekday IS '1 is Monday and 7 is Sunday.';
GRANT SELECT ON tweets TO geotweets_reader;
