CREATE OR REPLACE FUNCTION _queue_stale_hours()
RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
SET jit = off
SET plan_cache_mode = force_custom_plan
AS $$
DECLARE
    v_ids bigint[];
    v_former_dates bigint[];
BEGIN
    PERFORM _lock_metrics();
    IF (SELECT queue_every_hour FROM _metrics_state) THEN
        INSERT INTO _stale_hours
        SELECT _periods_with_tweets('hour', '(,)') UNION SELECT hour FROM hourly_counts
        ON CONFLICT DO NOTHING;
        UPDATE _metrics_state SET queue_every_hour = FALSE;
    END IF;

    -- In batches, since a whole backfill may be waiting. A tweet that changes again meanwhile is noted anew.
    WITH added AS (
        DELETE FROM _added_tweets WHERE ctid = ANY (ARRAY(SELECT ctid FROM _added_tweets LIMIT 50)) RETURNING ids
    ), replaced AS (
        DELETE FROM _replaced_tweets WHERE ctid = ANY (ARRAY(SELECT ctid FROM _replaced_tweets LIMIT 100000))
        RETURNING message_id, tweet_date
    )
    SELECT
        ARRAY(SELECT unnest(ids) FROM added UNION ALL SELECT message_id FROM replaced),
        ARRAY(SELECT tweet_date FROM replaced)
    INTO v_ids, v_former_dates
    WHERE EXISTS (SELECT FROM added) OR EXISTS (SELECT FROM replaced);
    IF NOT FOUND THEN
        RETURN FALSE;
    END IF;
    PERFORM _open_partition(month)
    FROM (SELECT DISTINCT date_trunc('month', id_time(id)) FROM unnest(v_ids) AS id) AS touched (month);

    INSERT INTO _stale_hours
    SELECT DISTINCT date_trunc('hour', epoch_time(tweet_date))
    FROM (
        SELECT unnest(v_former_dates)
        UNION ALL
        SELECT f.tweet_date
        FROM (
            SELECT min(id) AS lowest, max(id) AS highest, array_agg(id) AS ids
            FROM unnest(v_ids) AS id GROUP BY _id_bucket(id)
        ) AS near, LATERAL (
            -- OFFSET keeps this one index scan of one partition, whatever the statistics say.
            SELECT tweet_date FROM final_db
            WHERE message_id = ANY (near.ids) AND message_id BETWEEN near.lowest AND near.highest OFFSET 0
        ) AS f
    ) AS touched (tweet_date)
    WHERE tweet_date IS NOT NULL
    ON CONFLICT DO NOTHING;
    RETURN TRUE;
END
$$;

COMMENT ON FUNCTION _queue_stale_hours IS
'A step of refresh_metrics: turns some noted changes into hours to count. False when there were none.';
GRANT EXECUTE ON FUNCTION _queue_stale_hours TO geotweets_operator;
