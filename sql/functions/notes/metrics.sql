-- Writers note in _stale_hours the hours that they change, and refresh_metrics counts those again.

-- Notes the hours of the planned changes and of an import's rows. After an insert, it adds those of the new rows.
CREATE OR REPLACE FUNCTION _note_for_metrics(p_after_insert boolean)
RETURNS void
LANGUAGE plpgsql
SET plan_cache_mode = force_custom_plan
AS $$
DECLARE
    v_contested bigint[];
BEGIN
    IF NOT (SELECT track_changes FROM settings) THEN
        RETURN;
    END IF;

    IF p_after_insert THEN
        v_contested := ARRAY(SELECT message_id FROM pg_temp._rivals);
        INSERT INTO _stale_hours
        SELECT DISTINCT epoch_time(_hour_start(as_epoch(tweet_date)))
        FROM pg_temp._staged_tweets
        WHERE message_id <> ALL (v_contested) AND tweet_date IS NOT NULL;
    END IF;
    PERFORM _note_stale_hours(ARRAY(
        SELECT _hour_start((tweet).tweet_date) FROM pg_temp._changes
        UNION
        SELECT DISTINCT _hour_start(tweet_date) FROM pg_temp._old_rows
        UNION
        SELECT _hour_start(tweet_date)
        FROM _stored_rows(ARRAY(SELECT message_id FROM pg_temp._changes WHERE change <> 'add'))
    ));
END
$$;

-- Notes the hours of these values of tweet_date.
CREATE OR REPLACE FUNCTION _note_stale_hours(p_dates bigint[])
RETURNS void
LANGUAGE sql
AS $$
    INSERT INTO _stale_hours
    SELECT DISTINCT epoch_time(_hour_start(tweet_date)) FROM unnest(p_dates) AS tweet_date, settings
    -- A row that was changed by hand may have a time that no timestamp holds.
    WHERE track_changes AND tweet_date BETWEEN -2e14 AND 2e14;
$$;

-- Notes the hours that a change to these retired ids may touch.
CREATE OR REPLACE FUNCTION _note_retired_for_metrics(p_buckets bigint[])
RETURNS void
LANGUAGE sql
SET search_path FROM CURRENT
AS $$
    INSERT INTO _stale_hours
    SELECT DISTINCT hour FROM _retired_buckets, settings WHERE bucket = ANY (p_buckets) AND track_changes;
$$;
