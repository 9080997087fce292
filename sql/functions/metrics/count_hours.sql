CREATE OR REPLACE FUNCTION _count_hours(
    p_hours timestamp[], p_retired final_db[],
    OUT counts hourly_counts[], OUT places _counted_places[], OUT user_hours _counted_users[], OUT profiles users[]
)
LANGUAGE plpgsql STABLE
SET search_path FROM CURRENT
SET jit = off
SET work_mem = '64MB'
SET plan_cache_mode = force_custom_plan
SET enable_nestloop = off  -- New rows have no statistics, and would be taken for a few.
AS $$
DECLARE
    v_starts bigint[] := ARRAY(SELECT as_epoch(unnest(p_hours)));
    v_from timestamp := (SELECT min(hour) FROM unnest(p_hours) AS hour);
    v_to timestamp := (SELECT max(hour) + interval '1 hour' FROM unnest(p_hours) AS hour);
    v_first bigint := _first_near_id(v_from);
    v_last bigint := _last_near_id(v_to);
BEGIN
    WITH counted AS MATERIALIZED (
        SELECT
            _hour_start(tweet_date) AS start, tweet_date, message_id, tweet_lang, gps,
            (data_source = '{2}') IS TRUE AS is_cga,
            _metric_key(place) COLLATE "C" AS place, _metric_key(user_id) COLLATE "C" AS user_id,
            user_name, user_location, followers, friends, user_favorites, status, user_lang
        FROM (
            SELECT
                tweet_date, message_id, tweet_lang, gps, data_source, place, user_id,
                user_name, user_location, followers, friends, user_favorites, status, user_lang
            FROM final_db
            WHERE message_id BETWEEN v_first AND v_last
            UNION ALL
            SELECT
                tweet_date, message_id, tweet_lang, gps, data_source, place, user_id,
                user_name, user_location, followers, friends, user_favorites, status, user_lang
            FROM _off_time_tweets(v_from, v_to)
            UNION ALL
            SELECT
                tweet_date, message_id, tweet_lang, gps, data_source, place, user_id,
                user_name, user_location, followers, friends, user_favorites, status, user_lang
            FROM unnest(p_retired)
        ) AS near
        WHERE _hour_start(tweet_date) = ANY (v_starts)
    ), by_user_and_hour AS (
        SELECT user_id, start, count(*)::integer AS tweets, min(tweet_date) AS first_date, max(tweet_date) AS last_date
        FROM counted
        WHERE user_id IS NOT NULL
        GROUP BY user_id, start
    ), by_user AS (
        SELECT user_id, sum(tweets) AS tweets, min(first_date) AS first_date, max(last_date) AS tweet_date
        FROM by_user_and_hour
        GROUP BY user_id
    )
    SELECT
        ARRAY(
            SELECT ROW(
                epoch_time(start), tweet_lang, CASE WHEN is_cga THEN 'cga' ELSE 'sbg' END, gps, count(*)
            )::hourly_counts
            FROM counted
            GROUP BY start, tweet_lang, is_cga, gps
        ),
        ARRAY(
            SELECT ROW(epoch_time(start), array_agg(place), array_agg(tweets))::_counted_places
            FROM (
                SELECT start, place, count(*)::integer AS tweets FROM counted WHERE place IS NOT NULL GROUP BY 1, 2
            ) AS by_place_and_hour
            GROUP BY start
        ),
        ARRAY(
            SELECT ROW(epoch_time(start), array_agg(user_id), array_agg(tweets))::_counted_users
            FROM by_user_and_hour
            GROUP BY start
        ),
        ARRAY(
            SELECT DISTINCT ON (user_id) ROW(
                user_id, tweets, epoch_time(first_date), epoch_time(tweet_date),
                user_name, user_location, followers, friends, user_favorites, status, user_lang
            )::users
            FROM counted JOIN by_user USING (user_id, tweet_date)
            ORDER BY user_id, message_id DESC
        )
    INTO counts, places, user_hours, profiles;
END
$$;

COMMENT ON FUNCTION _count_hours IS 'What these hours add to each metric, from one reading of their tweets.';
