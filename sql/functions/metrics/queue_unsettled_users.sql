CREATE OR REPLACE FUNCTION _queue_unsettled_users()
RETURNS boolean
LANGUAGE plpgsql
SET search_path FROM CURRENT
SET jit = off
AS $$
BEGIN
    -- This reads all of _counted_users, which only a user who vanished from an hour calls for.
    IF NOT EXISTS (SELECT FROM _unsettled_users) THEN
        RETURN FALSE;
    END IF;

    WITH taken AS (
        DELETE FROM _unsettled_users RETURNING user_id
    ), spans AS (
        SELECT user_id, min(hour) AS first_hour, max(hour) AS last_hour
        FROM (SELECT hour, unnest(user_ids) AS user_id FROM _counted_users) AS counted JOIN taken USING (user_id)
        GROUP BY user_id
    )
    INSERT INTO _stale_hours
    SELECT DISTINCT ends.hour
    FROM spans JOIN users USING (user_id),
        LATERAL (VALUES (first_hour, first_seen), (last_hour, last_seen)) AS ends (hour, seen)
    WHERE date_trunc('hour', ends.seen) IS DISTINCT FROM ends.hour;
    RETURN FOUND;
END
$$;

COMMENT ON FUNCTION _queue_unsettled_users IS
'Queues the hours that now hold the first and latest tweets of the unsettled users. False if there are none.';
