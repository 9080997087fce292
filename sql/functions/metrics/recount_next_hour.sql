CREATE OR REPLACE FUNCTION _recount_next_hour()
RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
SET jit = off
SET work_mem = '64MB'
SET plan_cache_mode = force_custom_plan
AS $$
DECLARE
    v_hour timestamp;
BEGIN
    PERFORM _lock_metrics();
    IF NOT EXISTS (SELECT FROM _stale_hours) THEN
        PERFORM _queue_unsettled_users();
    END IF;
    DELETE FROM _stale_hours WHERE hour = (SELECT min(hour) FROM _stale_hours) RETURNING hour INTO v_hour;
    IF NOT FOUND THEN
        UPDATE _metrics_state SET refreshed_at = now();
        RETURN FALSE;
    END IF;

    DELETE FROM hourly_counts WHERE hour = v_hour;
    INSERT INTO hourly_counts
    SELECT v_hour, tweet_lang, CASE WHEN data_source = '{2}' THEN 'cga' ELSE 'sbg' END, gps, count(*)
    FROM tweets_between(v_hour, v_hour + interval '1 hour')
    GROUP BY 2, 3, 4;

    PERFORM _recount_places(v_hour);
    PERFORM _recount_users(v_hour);
    RETURN TRUE;
END
$$;

COMMENT ON FUNCTION _recount_next_hour IS
'A step of refresh_metrics: counts one stale hour. False when there was none.';
GRANT EXECUTE ON FUNCTION _recount_next_hour TO geotweets_operator;
