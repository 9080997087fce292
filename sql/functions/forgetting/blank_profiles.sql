CREATE OR REPLACE FUNCTION _blank_profiles(p_request integer)
RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT
SET plan_cache_mode = force_custom_plan  -- Only so is the array hashed.
AS $$
DECLARE
    v_seconds timestamp[];
BEGIN
    PERFORM _lock_metrics();
    v_seconds := ARRAY(
        SELECT DISTINCT date_trunc('second', at)
        FROM (SELECT id_time(unnest(ids)) FROM _erasures WHERE request = p_request) AS erased (at)
        JOIN missing_months() AS m ON m.month = date_trunc('month', at)
        -- A retired hour that is no longer stale was counted again from its files.
        WHERE m.state <> 'retired' OR date_trunc('hour', at) IN (SELECT hour FROM _stale_hours)
    );

    -- Only the time tells whose latest tweet it was. Whoever shares that second is mended by the next count.
    UPDATE users
    SET (user_name, user_location, followers, friends, user_favorites, status, user_lang)
        = (NULL, NULL, NULL, NULL, NULL, NULL, NULL)
    WHERE v_seconds <> '{}' AND date_trunc('second', last_seen) = ANY (v_seconds);
END
$$;

COMMENT ON FUNCTION _blank_profiles IS
'Empties the profiles that came from a request''s tweets, where a refresh cannot since final_db lacks the month.';
