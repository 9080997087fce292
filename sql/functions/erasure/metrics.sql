-- A refresh cannot count a month that final_db lacks. This takes what is forgotten out of that month's share in the
-- metrics, and out of the notes that stand in for a retired month's rows.

-- A stage, after the metrics are refreshed: takes out what that has left in them.
CREATE OR REPLACE FUNCTION _scrub_absent_months(p_job _jobs)
RETURNS void
LANGUAGE plpgsql
AS $$
DECLARE
    v_request _requests_to_forget;
    v_erased record;
BEGIN
    FOR v_request IN
        SELECT * FROM _requests_to_forget
        WHERE finished_at IS NULL AND request <= (p_job.memo -> 'newest_request')::integer
        ORDER BY request
    LOOP
        PERFORM _lock_metrics();  -- It also keeps a retired month from being reopened.
        PERFORM _uncount_users(part) FROM _users_in_parts(v_request.request) AS part;
        FOR v_erased IN
            SELECT date_trunc('month', id_time(id))::date AS month, array_agg(id) AS ids
            FROM (SELECT unnest(ids) FROM _erasures WHERE request = v_request.request) AS erased (id)
            GROUP BY 1
        LOOP
            PERFORM _blank_profiles(v_erased.ids) FROM _month_state(v_erased.month) WHERE state IS NOT NULL;
            CONTINUE WHEN NOT EXISTS (SELECT FROM _retired_authors WHERE month = v_erased.month);
            PERFORM _note_touched_tables('_retired_authors');
            IF v_request.tweet_ids > 0 THEN
                PERFORM _unnote_retired_tweets(v_erased.month, v_erased.ids, p_spellings => NULL);
            ELSE
                PERFORM _unnote_retired_tweets(v_erased.month, v_erased.ids, _spellings_of(part))
                FROM _users_in_parts(v_request.request) AS part;
            END IF;
        END LOOP;
        PERFORM _note_touched_tables('users', 'place_weekly', '_counted_users', '_counted_places', '_unsettled_users')
        FROM settings WHERE track_changes;
        IF v_request.erased_on_doubt > 0 THEN
            RAISE NOTICE 'forgetting: tweets erased on doubt: %; their user id may be a listed one, rounded or named '
                'by another copy, and no delivered file could tell', v_request.erased_on_doubt;
        END IF;
    END LOOP;
END
$$;

-- Takes users out of the metrics, with their share in each hour.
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
    WITH gone AS (DELETE FROM users WHERE user_id = ANY (p_user_ids) RETURNING *)
    SELECT array_agg(user_id), range_agg(tsrange(
        coalesce(date_trunc('hour', first_seen), '-infinity'), coalesce(last_seen, 'infinity'), '[]'
    ))
    INTO v_left, v_spans FROM gone;

    DELETE FROM _unsettled_users WHERE user_id = ANY (v_left);
    FOR v_span IN SELECT unnest(v_spans) LOOP
        UPDATE _counted_users AS c SET (user_ids, tweets, profile_ids) = (
            SELECT
                coalesce(array_agg(id), '{}'), coalesce(array_agg(n), '{}'),
                array_agg(profile_id) FILTER (WHERE c.profile_ids IS NOT NULL)
            FROM unnest(c.user_ids, c.tweets, c.profile_ids) AS counted (id, n, profile_id)
            WHERE id <> ALL (v_left)
        )
        WHERE hour BETWEEN lower(v_span) AND upper(v_span)
            AND EXISTS (SELECT FROM unnest(c.user_ids) AS id WHERE id = ANY (v_left));
    END LOOP;
END
$$;

-- Empties the profiles that came from these tweets, and the ids that tie the tweets to those users.
CREATE OR REPLACE FUNCTION _blank_profiles(p_ids bigint[])
RETURNS void
LANGUAGE plpgsql
SET plan_cache_mode = force_custom_plan
AS $$
DECLARE
    v_seconds timestamp[] := ARRAY(SELECT DISTINCT date_trunc('second', id_time(unnest(p_ids))));
    v_counted _counted_users;
BEGIN
    FOR v_counted IN
        SELECT * FROM _counted_users WHERE hour = ANY (ARRAY(
            -- A tweet's time may be a minute from that of its id.
            SELECT DISTINCT date_trunc('hour', second + shift)
            FROM unnest(v_seconds) AS second, unnest('{-1 minute, 1 minute}'::interval[]) AS shift
        ))
    LOOP
        UPDATE users
        SET (user_name, user_location, followers, friends, user_favorites, status, user_lang)
            = (NULL, NULL, NULL, NULL, NULL, NULL, NULL)
        WHERE date_trunc('hour', last_seen) = v_counted.hour
            AND user_id = ANY (ARRAY(
                SELECT id FROM unnest(v_counted.user_ids, v_counted.profile_ids) AS counted (id, profile_id)
                WHERE profile_id = ANY (p_ids) OR v_counted.profile_ids IS NULL
            ))
            -- Where an earlier release counted the hour, every profile from the second of such a tweet is emptied.
            AND (v_counted.profile_ids IS NOT NULL OR date_trunc('second', last_seen) = ANY (v_seconds));
        UPDATE _counted_users
        SET profile_ids = ARRAY(SELECT CASE WHEN id <> ALL (p_ids) THEN id END FROM unnest(profile_ids) AS id)
        WHERE hour = v_counted.hour AND EXISTS (SELECT FROM unnest(profile_ids) AS id WHERE id = ANY (p_ids));
    END LOOP;
END
$$;
