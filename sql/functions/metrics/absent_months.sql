-- How the metrics count a month that final_db lacks: from its files if it is retired, and otherwise once it is back.

-- Reads the retired tweets of some hours from the files, and gives the hours that can be counted now. An hour whose
-- files are gone, or whose month is on its way back, stays stale.
CREATE OR REPLACE FUNCTION _read_retired_or_postpone(INOUT p_hours timestamp[], OUT tweets final_db[])
LANGUAGE plpgsql
AS $$
DECLARE
    v_buckets bigint[] := ARRAY(SELECT DISTINCT bucket FROM _retired_buckets WHERE hour = ANY (p_hours));
    v_holders timestamp[];
    v_holder record;
    v_read final_db[];
    v_waiting timestamp[] := ARRAY(SELECT _hours_on_their_way_back(p_hours));
BEGIN
    v_holders := ARRAY(SELECT DISTINCT hour FROM _file_ids JOIN _files USING (file_id) WHERE bucket = ANY (v_buckets));
    IF v_holders <> '{}' THEN
        BEGIN
            PERFORM _list_files(tsrange(min(hour), max(hour) + interval '1 hour')) FROM unnest(v_holders) AS hour;
            PERFORM _stage_hours(v_holders);
            PERFORM _unstage_altered_files();
        EXCEPTION WHEN SQLSTATE 'GT004' THEN
            TRUNCATE pg_temp._listing;  -- Each hour will find its files gone.
        END;
    END IF;

    FOR v_holder IN
        SELECT hour, array_agg(DISTINCT bucket) AS buckets
        FROM _file_ids JOIN _files USING (file_id)
        WHERE bucket = ANY (v_buckets) AND hour IS NOT NULL
        GROUP BY hour
        ORDER BY hour
    LOOP
        v_read := _read_retired_winners(v_holder.hour, v_holder.buckets);
        IF v_read IS NULL THEN
            RAISE WARNING 'the metrics keep older counts, until the files of % give their retired tweets again',
                _hour_label(v_holder.hour);
            v_waiting := v_waiting || ARRAY(SELECT hour FROM _retired_buckets WHERE bucket = ANY (v_holder.buckets));
        END IF;
        tweets := tweets || v_read;
    END LOOP;
    PERFORM _clear_staging() WHERE v_holders <> '{}';

    INSERT INTO _stale_hours SELECT unnest(p_hours) INTERSECT SELECT unnest(v_waiting);
    p_hours := ARRAY(SELECT unnest(p_hours) EXCEPT SELECT unnest(v_waiting) ORDER BY 1);
END
$$;

-- The retired tweets in these buckets that final_db would have from this hour. NULL if its files lack any.
CREATE OR REPLACE FUNCTION _read_retired_winners(p_hour timestamp, p_buckets bigint[])
RETURNS final_db[]
LANGUAGE plpgsql
SET plan_cache_mode = force_custom_plan
AS $$
DECLARE
    v_retired int8multirange := _retired_ids();
    v_won bigint[];
    v_is_whole boolean;
    v_tweets final_db[];
BEGIN
    CALL merge_hour(p_hour);
    -- A copy that lost must not be counted in the place of a winner whose file is gone.
    SELECT coalesce(array_agg(id), '{}'), count(lost.message_id) = 0 INTO v_won, v_is_whole
    FROM (
        SELECT DISTINCT ON (id) id, hour, path
        FROM (
            SELECT unnest(ids) AS id, hour, path, _precedence(feed, hour, path) AS precedence
            FROM _file_ids JOIN _files USING (file_id)
            WHERE bucket = ANY (p_buckets)
        ) AS copies
        ORDER BY id, precedence
    ) AS winners
    LEFT JOIN _lost_ids(p_hour) AS lost ON (lost.path, lost.message_id) = (winners.path, id)
    WHERE hour = p_hour AND id <@ v_retired;
    v_tweets := ARRAY(SELECT ROW(m.*)::final_db FROM pg_temp.merged_table AS m WHERE message_id = ANY (v_won));
    PERFORM _roll_back();
    RETURN NULL;
EXCEPTION
    WHEN SQLSTATE 'GT099' THEN
        RETURN CASE WHEN v_is_whole AND cardinality(v_tweets) = cardinality(v_won) THEN v_tweets END;
    WHEN SQLSTATE 'GT002' OR SQLSTATE 'GT004' THEN
        RETURN NULL;
END
$$;

-- Those of these hours whose month is detached or being restored. The metrics keep their counts until it is whole.
CREATE OR REPLACE FUNCTION _hours_on_their_way_back(p_hours timestamp[])
RETURNS SETOF timestamp
LANGUAGE sql STABLE
SET search_path FROM CURRENT
AS $$
    WITH near AS (
        -- A tweet's time may lie just outside the month of its id.
        SELECT date_trunc('month', hour + shift)::date AS month, array_agg(hour) AS hours
        FROM unnest(p_hours) AS hour, unnest('{-1 hour, 1 hour}'::interval[]) AS shift
        GROUP BY 1
    )
    SELECT DISTINCT unnest(hours)
    FROM near
    WHERE CASE
        WHEN month IN (SELECT r.month FROM _refills AS r) OR _detached_table(month) IS NOT NULL
        THEN (_month_state(month)).state IN ('partly restored', 'detached')
    END;
$$;
