-- Takes out of the metrics what a refresh must leave there, because final_db lacks the month.

-- A stage, after the metrics are refreshed: takes out what that has left in them.
CREATE OR REPLACE FUNCTION _scrub_absent_months(p_job _jobs)
RETURNS void
LANGUAGE plpgsql
AS $$
DECLARE
    v_request _requests_to_forget;
BEGIN
    FOR v_request IN
        SELECT * FROM _requests_to_forget
        WHERE finished_at IS NULL AND request <= (p_job.memo -> 'newest_request')::integer
        ORDER BY request
    LOOP
        PERFORM _uncount_users(part) FROM _users_in_parts(v_request.request) AS part;
        PERFORM _blank_profiles(v_request.request) FROM settings WHERE track_changes;
        PERFORM _note_touched_tables('users', 'place_weekly', '_counted_users', '_counted_places', '_unsettled_users')
        FROM settings WHERE track_changes;
        IF v_request.erased_on_doubt > 0 THEN
            RAISE NOTICE 'forgetting: tweets erased on doubt: %; their user id may be a listed one, rounded or named '
                'by another copy, and no delivered file could tell', v_request.erased_on_doubt;
        END IF;
    END LOOP;
END
$$;

-- Takes out of the metrics the users that a refresh leaves, as their months are not in final_db.
CREATE OR REPLACE FUNCTION _uncount_users(p_user_ids text[])
RETURNS void
LANGUAGE plpgsql
SET plan_cache_mode = force_custom_plan
AS $$
DECLARE
    v_left text[];
    v_spans tsmultirange;
    v_span tsrange;
BEGIN
    PERFORM _lock_metrics();
    WITH gone AS (DELETE FROM users WHERE user_id = ANY (p_user_ids) RETURNING *)
    SELECT array_agg(user_id), range_agg(tsrange(
        coalesce(date_trunc('hour', first_seen), '-infinity'), coalesce(last_seen, 'infinity'), '[]'
    ))
    INTO v_left, v_spans FROM gone;

    DELETE FROM _unsettled_users WHERE user_id = ANY (v_left);
    FOR v_span IN SELECT unnest(v_spans) LOOP
        UPDATE _counted_users AS c SET (user_ids, tweets) = (
            SELECT coalesce(array_agg(id), '{}'), coalesce(array_agg(n), '{}')
            FROM unnest(c.user_ids, c.tweets) AS counted (id, n)
            WHERE id <> ALL (v_left)
        )
        WHERE hour BETWEEN lower(v_span) AND upper(v_span)
            AND EXISTS (SELECT FROM unnest(c.user_ids) AS id WHERE id = ANY (v_left));
    END LOOP;
END
$$;

-- Empties the profiles that came from a request's tweets, where a refresh cannot since final_db lacks the month.
CREATE OR REPLACE FUNCTION _blank_profiles(p_request integer)
RETURNS void
LANGUAGE plpgsql
SET plan_cache_mode = force_custom_plan
AS $$
DECLARE
    v_slack constant interval := interval '1 minute';  -- How far a tweet's time may be from that of its id.
    v_hour timestamp;
    v_ids bigint[];
    v_is_retired boolean;
    v_profiles users[];
BEGIN
    PERFORM _lock_metrics();
    FOR v_hour, v_ids, v_is_retired IN
        SELECT date_trunc('hour', id_time(id) + shift), array_agg(DISTINCT id), bool_and(state = 'retired')
        FROM (
            SELECT date_trunc('month', id_time(id))::date, array_agg(id)
            FROM (SELECT unnest(ids) FROM _erasures WHERE request = p_request) AS erased (id)
            GROUP BY 1
        ) AS by_month (month, ids), _month_state(month), unnest(ids) AS id, unnest(ARRAY[-v_slack, v_slack]) AS shift
        -- A retired hour that is no longer stale was counted again from its files.
        WHERE state IS NOT NULL
            AND (state <> 'retired' OR date_trunc('hour', id_time(id)) IN (SELECT hour FROM _stale_hours))
        GROUP BY 1
    LOOP
        v_profiles := ARRAY(
            SELECT u FROM users AS u
            WHERE user_id = ANY (ARRAY(SELECT unnest(user_ids) FROM _counted_users WHERE hour = v_hour))
                AND date_trunc('hour', last_seen) = v_hour
        );
        CONTINUE WHEN cardinality(v_profiles) = 0;
        PERFORM _clear_staging();
        BEGIN
            PERFORM _feed_exports(v_hour) WHERE NOT v_is_retired;
        EXCEPTION WHEN SQLSTATE 'GT004' THEN
            NULL;  -- A damaged export spares nobody.
        END;

        UPDATE users
        SET (user_name, user_location, followers, friends, user_favorites, status, user_lang)
            = (NULL, NULL, NULL, NULL, NULL, NULL, NULL)
        WHERE user_id = ANY (ARRAY(
            SELECT u.user_id
            FROM unnest(v_profiles) AS u
            LEFT JOIN (
                SELECT message_id, user_id FROM pg_temp._fed_rows
                UNION ALL
                SELECT message_id, user_id
                FROM _tweets_naming(
                    ARRAY(SELECT user_id::text COLLATE "default" FROM unnest(v_profiles)),
                    first_id_at(v_hour - v_slack), first_id_at(v_hour + interval '1 hour' + v_slack)
                )
                WHERE origin IN ('stored', 'retired')
            ) AS t ON t.user_id = u.user_id
                AND id_time(t.message_id) BETWEEN u.last_seen - v_slack AND u.last_seen + v_slack
            GROUP BY u.user_id, u.last_seen
            -- The notes on a retired month still have the erased tweet. Elsewhere only its second tells whose it
            -- was, and so everyone is spared who has a row or an exported tweet in that second.
            HAVING max(t.message_id) IN (SELECT unnest(v_ids))
                OR date_trunc('second', u.last_seen) IN (SELECT date_trunc('second', id_time(unnest(v_ids))))
                AND bool_or(date_trunc('second', id_time(t.message_id)) = date_trunc('second', u.last_seen)) IS NOT TRUE
        ));
    END LOOP;
END
$$;
