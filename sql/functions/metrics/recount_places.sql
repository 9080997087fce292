CREATE OR REPLACE FUNCTION _recount_places(p_hours timestamp[], p_present _counted_places[])
RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT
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

COMMENT ON FUNCTION _recount_places IS
'Replaces the former share of some hours in place_weekly with their present one.';
