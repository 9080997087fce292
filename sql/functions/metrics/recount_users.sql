CREATE OR REPLACE FUNCTION _recount_users(p_hours timestamp[], p_present _counted_users[], p_profiles users[])
RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
DECLARE
    v_former _counted_users[];
BEGIN
    WITH former AS (DELETE FROM _counted_users WHERE hour = ANY (p_hours) RETURNING _counted_users AS counted)
    SELECT array_agg(counted) INTO v_former FROM former;
    INSERT INTO _counted_users SELECT * FROM unnest(p_present);

    PERFORM _lock_metrics('writing');
    -- A first or latest tweet that lay in these hours is forgotten, and gives way to the present ones.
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
            OR (u.last_seen, u.user_name, u.user_location, u.followers, u.friends, u.user_favorites, u.status, u.user_lang)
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

COMMENT ON FUNCTION _recount_users IS 'Replaces the former share of some hours in users with their present one.';
