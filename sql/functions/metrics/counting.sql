-- Counting some hours, and replacing their former share in each metric.

-- What these hours add to each metric, from one reading of their tweets.
CREATE OR REPLACE FUNCTION _count_hours(
    p_hours timestamp[], p_retired final_db[],
    OUT counts hourly_counts[], OUT places _counted_places[], OUT user_hours _counted_users[], OUT profiles users[]
)
LANGUAGE plpgsql STABLE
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
    ), in_order AS (
        -- One sort is quicker than grouping by hour, then by user, and joining for the profile.
        SELECT
            user_id, start, tweet_date, message_id,
            user_name, user_location, followers, friends, user_favorites, status, user_lang,
            row_number() OVER by_user AS so_far, first_value(tweet_date) OVER by_user AS first_date,
            lead(start) OVER by_user AS next_start
        FROM counted
        WHERE user_id IS NOT NULL
        WINDOW by_user AS (PARTITION BY user_id ORDER BY tweet_date, message_id ROWS UNBOUNDED PRECEDING)
    ), last_of_hour AS (
        SELECT *, so_far - lag(so_far, 1, 0) OVER (PARTITION BY user_id ORDER BY tweet_date, message_id) AS tweets
        FROM in_order
        WHERE next_start IS DISTINCT FROM start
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
            SELECT ROW(epoch_time(start), array_agg(user_id), array_agg(tweets), array_agg(message_id))::_counted_users
            FROM last_of_hour
            GROUP BY start
        ),
        ARRAY(
            SELECT ROW(
                user_id, so_far, epoch_time(first_date), epoch_time(tweet_date),
                user_name, user_location, followers, friends, user_favorites, status, user_lang
            )::users
            FROM last_of_hour
            WHERE next_start IS NULL
        )
    INTO counts, places, user_hours, profiles;
END
$$;

-- Replaces the former share of some hours in users with their present one.
CREATE OR REPLACE FUNCTION _recount_users(p_hours timestamp[], p_present _counted_users[], p_profiles users[])
RETURNS void
LANGUAGE plpgsql
AS $$
DECLARE
    v_former _counted_users[];
BEGIN
    WITH former AS (DELETE FROM _counted_users WHERE hour = ANY (p_hours) RETURNING _counted_users AS counted)
    SELECT array_agg(counted) INTO v_former FROM former;
    INSERT INTO _counted_users SELECT * FROM unnest(p_present);

    PERFORM _lock_metrics('writing');
    -- Where a user's first or latest tweet lay in these hours, what they now hold takes its place.
    MERGE INTO users AS u
    USING (
        SELECT * FROM unnest(p_profiles) AS present
        FULL JOIN (
            SELECT user_id, sum(tweets) AS former_tweets, min(hour) AS first_hour, max(hour) AS last_hour
            FROM (
                SELECT hour, unnest(user_ids) COLLATE "C" AS user_id, unnest(tweets) AS tweets FROM unnest(v_former)
            ) AS by_hour
            GROUP BY user_id
        ) AS former USING (user_id)
    ) AS n ON u.user_id = n.user_id
    WHEN MATCHED AND n.tweets IS NULL AND u.tweets = n.former_tweets THEN DELETE
    -- When an hour is counted again, nearly all its users are as they were.
    WHEN MATCHED AND n.tweets = n.former_tweets
        AND (u.first_seen = n.first_seen OR u.first_seen < least(n.first_hour, n.first_seen))
        AND (
            u.last_seen >= greatest(n.last_hour + interval '1 hour', n.last_seen)
            OR
            (u.last_seen, u.user_name, u.user_location, u.followers, u.friends, u.user_favorites, u.status, u.user_lang)
            IS NOT DISTINCT FROM
            (n.last_seen, n.user_name, n.user_location, n.followers, n.friends, n.user_favorites, n.status, n.user_lang)
        )
        THEN DO NOTHING
    WHEN MATCHED AND u.last_seen >= greatest(n.last_hour + interval '1 hour', n.last_seen) THEN UPDATE SET
        tweets = u.tweets + coalesce(n.tweets, 0) - coalesce(n.former_tweets, 0),
        first_seen = least(n.first_seen, CASE WHEN u.first_seen >= n.first_hour THEN NULL ELSE u.first_seen END)
    WHEN MATCHED THEN UPDATE SET
        tweets = u.tweets + coalesce(n.tweets, 0) - coalesce(n.former_tweets, 0),
        first_seen = least(n.first_seen, CASE WHEN u.first_seen >= n.first_hour THEN NULL ELSE u.first_seen END),
        (last_seen, user_name, user_location, followers, friends, user_favorites, status, user_lang)
        = (n.last_seen, n.user_name, n.user_location, n.followers, n.friends, n.user_favorites, n.status, n.user_lang)
    WHEN NOT MATCHED AND n.tweets IS NOT NULL THEN INSERT VALUES (
        n.user_id, n.tweets, n.first_seen, n.last_seen,
        n.user_name, n.user_location, n.followers, n.friends, n.user_favorites, n.status, n.user_lang
    );

    -- For a user who has left an hour, only other hours can tell the first or latest tweet.
    INSERT INTO _unsettled_users
    SELECT user_id, hour
    FROM (
        SELECT hour, unnest(user_ids) COLLATE "C" AS user_id FROM unnest(v_former)
        EXCEPT
        SELECT hour, unnest(user_ids) FROM unnest(p_present)
    ) AS gone
    JOIN LATERAL (SELECT first_seen, last_seen FROM users WHERE user_id = gone.user_id OFFSET 0) AS u
        ON (first_seen < hour AND last_seen > hour) IS NOT TRUE
    ON CONFLICT DO NOTHING;
END
$$;

-- Replaces the former share of some hours in place_weekly with their present one.
CREATE OR REPLACE FUNCTION _recount_places(p_hours timestamp[], p_present _counted_places[])
RETURNS void
LANGUAGE plpgsql
AS $$
DECLARE
    v_changes place_weekly[];
BEGIN
    WITH former AS (
        DELETE FROM _counted_places WHERE hour = ANY (p_hours) RETURNING *
    ), shares (week, place, tweets) AS (
        SELECT date_trunc('week', hour)::date, unnest(places), -unnest(tweets) FROM former
        UNION ALL
        SELECT date_trunc('week', hour)::date, unnest(places), unnest(tweets) FROM unnest(p_present)
    )
    SELECT ARRAY(
        SELECT ROW(week, place, sum(tweets))::place_weekly FROM shares GROUP BY week, place HAVING sum(tweets) <> 0
    ) INTO v_changes;
    INSERT INTO _counted_places SELECT * FROM unnest(p_present);

    PERFORM _lock_metrics('writing');
    MERGE INTO place_weekly AS w
    USING unnest(v_changes) AS c ON (w.week, w.place) = (c.week, c.place)
    WHEN MATCHED AND w.tweets + c.tweets = 0 THEN DELETE
    WHEN MATCHED THEN UPDATE SET tweets = w.tweets + c.tweets
    WHEN NOT MATCHED AND c.tweets > 0 THEN INSERT VALUES (c.week, c.place, c.tweets);
END
$$;

-- Cuts a value that no index could hold, and that would stop every refresh.
CREATE OR REPLACE FUNCTION _metric_key(p_text text)
RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN octet_length(p_text) > 2000 THEN left(p_text, 500) ELSE p_text END;
