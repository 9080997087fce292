CREATE OR REPLACE FUNCTION _queue_unsettled_users()
RETURNS boolean
LANGUAGE plpgsql
SET search_path FROM CURRENT
SET jit = off
SET work_mem = '64MB'
SET plan_cache_mode = force_custom_plan  -- Only so is the array hashed.
AS $$
DECLARE
    v_reach interval;
    v_near record;
    v_has_queued boolean := FALSE;
BEGIN
    DELETE FROM _unsettled_users AS n WHERE NOT EXISTS (SELECT FROM users AS u WHERE u.user_id = n.user_id);

    -- Reading all of _counted_users takes long, and most users tweet again soon. So the search widens.
    FOREACH v_reach IN ARRAY '{1 day, 1 month, 1 year, NULL}'::interval[] LOOP
        FOR v_near IN
            SELECT hours, ARRAY(
                SELECT user_id FROM _unsettled_users WHERE hour >= lower(hours) AND hour < upper(hours)
            ) AS user_ids
            FROM unnest((
                SELECT range_agg(tsrange(coalesce(hour - v_reach, '-infinity'), coalesce(hour + v_reach, 'infinity')))
                FROM (SELECT DISTINCT hour FROM _unsettled_users) AS left_hours
            )) AS hours
        LOOP
            -- Nothing lies beyond the hour of a first or latest tweet, so one that is near it is the new one.
            WITH spans AS (
                SELECT user_id, min(hour) AS first_hour, max(hour) AS last_hour
                FROM (
                    SELECT hour, unnest(user_ids) COLLATE "C" AS user_id FROM _counted_users
                    WHERE hour >= lower(v_near.hours) AND hour < upper(v_near.hours)
                ) AS counted
                WHERE user_id = ANY (v_near.user_ids)
                GROUP BY user_id
            ), settled AS (
                DELETE FROM _unsettled_users
                WHERE hour >= lower(v_near.hours) AND hour < upper(v_near.hours)
                    AND (user_id IN (SELECT user_id FROM spans) OR v_reach IS NULL)
            )
            INSERT INTO _stale_hours
            SELECT first_hour FROM spans JOIN users USING (user_id)
            WHERE (first_seen < first_hour + interval '1 hour') IS NOT TRUE
            UNION
            SELECT last_hour FROM spans JOIN users USING (user_id) WHERE (last_seen >= last_hour) IS NOT TRUE;
            v_has_queued := v_has_queued OR FOUND;
        END LOOP;
    END LOOP;
    RETURN v_has_queued;
END
$$;

COMMENT ON FUNCTION _queue_unsettled_users IS
'Queues the hours that now hold the first and latest tweets of the unsettled users. False if there are none.';
