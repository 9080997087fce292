-- The job of refresh_metrics. Writers note the hours that they change in _stale_hours, and it counts those again.

-- The first stage: has writers note their changes from now on, and asks for a count of what is there.
CREATE OR REPLACE FUNCTION _start_tracking(p_job _jobs)
RETURNS void
LANGUAGE plpgsql
AS $$
BEGIN
    IF (SELECT track_changes FROM settings) AND NOT p_job.arguments @> '{"recount": true}' THEN
        RETURN;
    END IF;
    PERFORM _lock_metrics();
    IF NOT (SELECT track_changes FROM settings) THEN
        IF NOT _await_final_db(p_job, 'SHARE') THEN  -- For the writers that would commit without a note.
            RETURN;
        END IF;
        UPDATE settings SET track_changes = TRUE;
    END IF;
    UPDATE _metrics_state SET queue_every_hour = TRUE;
END
$$;

-- A stage: shares out the stale hours.
CREATE OR REPLACE FUNCTION _queue_recount(p_job _jobs)
RETURNS void
LANGUAGE plpgsql
AS $$
DECLARE
    -- Small hours share a task, which then writes each of their users only once.
    v_task_tweets constant integer := 200000;
    v_tasks _new_task[];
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
            -- The provenance takes 8 bytes a tweet. It misses tweets whose id is of another time, so an hour has a
            -- least weight, which keeps a task to 200 hours.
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
    SELECT ARRAY(SELECT ROW(NULL, NULL, jsonb_agg(hour), NULL)::_new_task FROM shared GROUP BY share ORDER BY share)
    INTO v_tasks;
    PERFORM _add_tasks(p_job.job_id, '_recount_task', v_tasks);
END
$$;

-- The step: counts those of its hours that are still stale.
CREATE OR REPLACE FUNCTION _recount_task(p_task _tasks, OUT outcome _outcome)
LANGUAGE plpgsql
SET plan_cache_mode = force_custom_plan
AS $$
DECLARE
    v_hours timestamp[] := ARRAY(SELECT jsonb_array_elements_text(p_task.input)::timestamp);
    v_retired final_db[];
    v_present record;
BEGIN
    PERFORM _lock_metrics('counting');
    -- Deleting the notes claims the hours. Another refresh waits here, and then has only newer notes to take.
    WITH taken AS (
        DELETE FROM _stale_hours
        WHERE ctid = ANY (ARRAY(
            SELECT ctid FROM _stale_hours WHERE hour = ANY (v_hours) ORDER BY hour, ctid FOR UPDATE
        ))
        RETURNING hour
    )
    SELECT array_agg(DISTINCT hour ORDER BY hour) INTO v_hours FROM taken;
    SELECT * INTO v_hours, v_retired FROM _read_retired_or_postpone(v_hours);
    IF v_hours = '{}' THEN
        RETURN;
    END IF;

    PERFORM _open_partition(month) FROM (SELECT DISTINCT date_trunc('month', unnest(v_hours))) AS touched (month);
    v_present := _count_hours(v_hours, v_retired);
    DELETE FROM hourly_counts WHERE hour = ANY (v_hours);
    INSERT INTO hourly_counts SELECT * FROM unnest(v_present.counts);
    PERFORM _recount_users(v_hours, v_present.user_hours, v_present.profiles);
    PERFORM _recount_places(v_hours, v_present.places);
    outcome.news := format('counted %s to %s', _hour_label(v_hours[1]), _hour_label(v_hours[cardinality(v_hours)]));
END
$$;

-- The last stage, unless some users' first or latest tweets must now be looked for in other hours.
CREATE OR REPLACE FUNCTION _finish_recount(p_job _jobs)
RETURNS void
LANGUAGE plpgsql
AS $$
BEGIN
    PERFORM _lock_metrics();
    IF _queue_unsettled_users() THEN
        PERFORM _repeat_stages(p_job.job_id, '{_queue_recount, _finish_recount}');
    ELSE
        UPDATE _metrics_state SET refreshed_at = now();
    END IF;
END
$$;

-- Queues the hours that now hold the first and latest tweets of the unsettled users. False if there are none.
CREATE OR REPLACE FUNCTION _queue_unsettled_users()
RETURNS boolean
LANGUAGE plpgsql
SET plan_cache_mode = force_custom_plan
AS $$
DECLARE
    v_reach interval;
    v_near record;
    v_searched tsmultirange;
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
            v_searched := multirange(v_near.hours);
            IF (v_reach = '1 day') IS NOT TRUE AND cardinality(v_near.user_ids) <= 1000 THEN
                v_searched := v_searched * _hours_that_may_have(v_near.user_ids COLLATE "default");
            END IF;
            -- Say that a user has left the hour of their latest tweet. No later hour has them, so the last hour
            -- nearby that does is their new latest, and is counted again. The same goes for their first tweet.
            WITH spans AS (
                SELECT user_id, min(hour) AS first_hour, max(hour) AS last_hour
                FROM (
                    SELECT hour, unnest(user_ids) COLLATE "C" AS user_id
                    FROM unnest(v_searched) AS part, LATERAL (
                        SELECT * FROM _counted_users WHERE hour >= lower(part) AND hour < upper(part) OFFSET 0
                    ) AS near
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

-- The hours in which these users have tweets, and all those of which no index or note can tell.
CREATE OR REPLACE FUNCTION _hours_that_may_have(p_user_ids text[])
RETURNS tsmultirange
LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_custom_plan
AS $$
DECLARE
    v_month record;
    v_times timestamp[] := ARRAY(
        SELECT epoch_time(tweet_date) FROM final_db
        WHERE message_id >= first_id_at('2010-12-01') AND _is_off_time(message_id, tweet_date)
            AND user_id = ANY (p_user_ids)
    );
    v_hours tsmultirange := tsmultirange();
BEGIN
    FOR v_month IN
        SELECT date_trunc('month', id_time(lower(ids)))::date AS month, _has_user_index(partition) AS can_tell
        FROM _partitions()
        UNION ALL
        SELECT month, state = 'retired' AND NOT EXISTS (
            SELECT FROM _unnoted_hours WHERE hour >= lower(hours) AND hour < upper(hours)
        )
        FROM missing_months()
    LOOP
        IF first_id_at(v_month.month) = 0 THEN  -- Serial ids do not tell their time.
            v_hours := v_hours + multirange(tsrange('-infinity', '2010-12-02'));
        ELSIF v_month.can_tell THEN
            v_times := v_times || ARRAY(
                SELECT id_time(message_id) FROM _month_ids(v_month.month), _tweets_naming(p_user_ids, lowest, highest)
            );
        ELSE
            v_hours := v_hours + multirange(tsrange(v_month.month - 1, v_month.month + interval '1 month 1 day'));
        END IF;
    END LOOP;
    -- A tweet's time may be a minute from that of its id.
    RETURN v_hours + (
        SELECT coalesce(range_agg(tsrange(at - interval '61 minutes', at + interval '1 minute', '[]')), '{}')
        FROM unnest(v_times) AS at
    );
END
$$;

-- Claims the metrics until the commit: alone, or for counting beside others, who then take turns at writing.
CREATE OR REPLACE FUNCTION _lock_metrics(p_mode text DEFAULT 'alone')
RETURNS void
LANGUAGE plpgsql
AS $$
DECLARE
    v_kind integer := '_stale_hours'::regclass::oid;
BEGIN
    PERFORM _lock_out_install();
    CASE p_mode
        WHEN 'alone' THEN PERFORM pg_advisory_xact_lock(v_kind, 0);
        WHEN 'counting' THEN PERFORM pg_advisory_xact_lock_shared(v_kind, 0);
        -- Hours share their users and places, so two writers would deadlock.
        WHEN 'writing' THEN PERFORM pg_advisory_xact_lock(v_kind, 1);
    END CASE;
END
$$;
