CREATE OR REPLACE FUNCTION _recount_users(p_hour timestamp)
RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
DECLARE
    v_end timestamp := p_hour + interval '1 hour';
    v_before _counted_users;
BEGIN
    DELETE FROM _counted_users WHERE hour = p_hour RETURNING * INTO v_before;
    MERGE INTO users AS u
    USING unnest(v_before.user_ids, v_before.tweets) AS counted (user_id, tweets)
    ON u.user_id = counted.user_id
    WHEN MATCHED AND u.tweets = counted.tweets THEN DELETE
    WHEN MATCHED THEN UPDATE SET
        tweets = u.tweets - counted.tweets,
        first_seen = CASE WHEN u.first_seen < p_hour THEN u.first_seen END,
        last_seen = CASE WHEN u.last_seen >= v_end THEN u.last_seen END;

    WITH present AS (
        SELECT DISTINCT ON (id)
            id, count(*) OVER latest_first AS tweets, last_value(created_at) OVER latest_first, created_at,
            user_name, user_location, followers, friends, user_favorites, status, user_lang
        FROM tweets_between(p_hour, v_end), LATERAL (SELECT _metric_key(user_id) COLLATE "C") AS key (id)
        WHERE user_id IS NOT NULL
        WINDOW latest_first AS (
            PARTITION BY id ORDER BY created_at DESC, message_id DESC
            ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING
        )
        ORDER BY id, created_at DESC, message_id DESC
    ), remembered AS (
        INSERT INTO _counted_users
        SELECT p_hour, array_agg(id), array_agg(tweets) FROM present HAVING count(*) > 0
    )
    INSERT INTO users AS u
    SELECT * FROM present
    ON CONFLICT (user_id) DO UPDATE SET
        tweets = u.tweets + excluded.tweets,
        first_seen = least(u.first_seen, excluded.first_seen),
        last_seen = greatest(u.last_seen, excluded.last_seen),
        user_name = CASE WHEN u.last_seen >= v_end THEN u.user_name ELSE excluded.user_name END,
        user_location = CASE WHEN u.last_seen >= v_end THEN u.user_location ELSE excluded.user_location END,
        followers = CASE WHEN u.last_seen >= v_end THEN u.followers ELSE excluded.followers END,
        friends = CASE WHEN u.last_seen >= v_end THEN u.friends ELSE excluded.friends END,
        user_favorites = CASE WHEN u.last_seen >= v_end THEN u.user_favorites ELSE excluded.user_favorites END,
        status = CASE WHEN u.last_seen >= v_end THEN u.status ELSE excluded.status END,
        user_lang = CASE WHEN u.last_seen >= v_end THEN u.user_lang ELSE excluded.user_lang END;

    INSERT INTO _unsettled_users
    SELECT user_id FROM unnest(v_before.user_ids) AS counted (user_id) JOIN users USING (user_id)
    WHERE first_seen IS NULL OR last_seen IS NULL
    ON CONFLICT DO NOTHING;
END
$$;

COMMENT ON FUNCTION _recount_users IS 'Takes an hour''s former share out of users, and adds its present one.';
