CREATE OR REPLACE FUNCTION _recount_places(p_hour timestamp)
RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
DECLARE
    v_week date := date_trunc('week', p_hour);
    v_before _counted_places;
BEGIN
    DELETE FROM _counted_places WHERE hour = p_hour RETURNING * INTO v_before;
    MERGE INTO place_weekly AS w
    USING unnest(v_before.places, v_before.tweets) AS counted (place, tweets)
    ON w.week = v_week AND w.place = counted.place
    WHEN MATCHED AND w.tweets = counted.tweets THEN DELETE
    WHEN MATCHED THEN UPDATE SET tweets = w.tweets - counted.tweets;

    WITH present AS (
        SELECT _metric_key(place) COLLATE "C" AS place, count(*) AS tweets
        FROM tweets_between(p_hour, p_hour + interval '1 hour')
        WHERE place IS NOT NULL
        GROUP BY 1
    ), remembered AS (
        INSERT INTO _counted_places
        SELECT p_hour, array_agg(place), array_agg(tweets) FROM present HAVING count(*) > 0
    )
    INSERT INTO place_weekly AS w
    SELECT v_week, place, tweets FROM present
    ON CONFLICT (week, place) DO UPDATE SET tweets = w.tweets + excluded.tweets;
END
$$;

COMMENT ON FUNCTION _recount_places IS 'Takes an hour''s former share out of place_weekly, and adds its present one.';
