CREATE OR REPLACE FUNCTION _uncount_users()
RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT
SET plan_cache_mode = force_custom_plan  -- Only so is the array hashed.
AS $$
DECLARE
    v_left text[];
BEGIN
    PERFORM _lock_metrics();
    WITH gone AS (DELETE FROM users WHERE user_id IN (SELECT user_id FROM _forgotten_users) RETURNING user_id)
    SELECT array_agg(user_id) INTO v_left FROM gone;
    IF v_left IS NULL THEN
        RETURN;
    END IF;

    DELETE FROM _unsettled_users WHERE user_id = ANY (v_left);
    UPDATE _counted_users AS c SET (user_ids, tweets) = (
        SELECT coalesce(array_agg(id), '{}'), coalesce(array_agg(n), '{}')
        FROM unnest(c.user_ids, c.tweets) AS counted (id, n)
        WHERE id <> ALL (v_left)
    )
    WHERE EXISTS (SELECT FROM unnest(c.user_ids) AS id WHERE id = ANY (v_left));
END
$$;

COMMENT ON FUNCTION _uncount_users IS
'Takes out of the metrics the forgotten users that a refresh leaves, as their months are not in final_db.';
