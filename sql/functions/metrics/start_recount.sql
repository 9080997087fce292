CREATE OR REPLACE FUNCTION _start_recount(p_jobs integer)
RETURNS bigint
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
SET jit = off
SET work_mem = '64MB'
AS $$
DECLARE
    -- Small hours share a task, which then writes each of their users only once.
    v_task_tweets constant integer := 200000;
    v_call _calls := _open_call('_recount_task', p_jobs);
BEGIN
    PERFORM _lock_metrics();
    IF (SELECT queue_every_hour FROM _metrics_state) THEN
        INSERT INTO _stale_hours
        SELECT _periods_with_tweets('hour', '(,)')
        UNION SELECT hour FROM hourly_counts
        UNION SELECT hour FROM _retired_buckets
        -- Nobody can change retired tweets by hand, so their files are read only for a first count.
        EXCEPT SELECT hour FROM hourly_counts WHERE date_trunc('month', hour) IN (SELECT month FROM _retired_months);
        UPDATE _metrics_state SET queue_every_hour = FALSE;
    END IF;

    WITH stale AS (
        SELECT hour, lag(hour) OVER (ORDER BY hour) AS previous FROM _stale_hours GROUP BY hour
    ), weighed AS (
        SELECT
            hour,
            -- The provenance takes 8 bytes an id. The floor bounds a task whose tweets it cannot place.
            greatest(v_task_tweets / 200, (
                SELECT sum(pg_column_size(ids)) / 8 FROM _file_ids
                WHERE bucket BETWEEN _id_bucket(first_id_at(hour))
                    AND _id_bucket(_last_id_before(hour + interval '1 hour'))
            )) AS own,
            -- A task also reads past the tweets between its hours, which is quicker than counting them.
            (
                SELECT CASE WHEN count(*) < 2000 THEN coalesce(sum(tweets), 0) / 4 ELSE v_task_tweets END
                FROM (
                    SELECT tweets FROM hourly_counts AS c WHERE c.hour > previous AND c.hour < stale.hour LIMIT 2000
                ) AS in_between
            ) AS skipped
        FROM stale
    ), shared AS (
        SELECT hour, div(sum(own + skipped) OVER (ORDER BY hour) - own / 2, v_task_tweets) AS share FROM weighed
    )
    INSERT INTO _tasks (call_id, task, batch, input)
    SELECT v_call.call_id, row_number() OVER in_order, row_number() OVER in_order, jsonb_agg(hour)
    FROM shared
    GROUP BY share
    WINDOW in_order AS (ORDER BY share);
    RETURN v_call.call_id;
END
$$;

COMMENT ON FUNCTION _start_recount IS 'A step of refresh_metrics: opens a call whose tasks are the stale hours.';
GRANT EXECUTE ON FUNCTION _start_recount TO geotweets_operator;
