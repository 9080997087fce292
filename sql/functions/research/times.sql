-- Finds tweets by time. An id carries its time, so nearly all lie in a range of ids. The few whose id and
-- time disagree are "off time", and have a small index of their own.

CREATE OR REPLACE FUNCTION _first_near_id(p_from timestamp)
RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN first_id_at(coalesce(p_from, '-infinity') - interval '61 s');

COMMENT ON FUNCTION _first_near_id IS 'The lowest id of a tweet from this time on that is not off time.';
GRANT EXECUTE ON FUNCTION _first_near_id TO geotweets_reader;

CREATE OR REPLACE FUNCTION _last_near_id(p_to timestamp)
RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN first_id_at(coalesce(p_to, 'infinity') + interval '61 s');

COMMENT ON FUNCTION _last_near_id IS 'The highest id of a tweet before this time that is not off time.';
GRANT EXECUTE ON FUNCTION _last_near_id TO geotweets_reader;

CREATE OR REPLACE FUNCTION _date_is_within(p_tweet_date bigint, p_from timestamp, p_to timestamp)
RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
-- Unlike as_epoch, this rounds up and takes infinity. greatest and least skip a NULL.
RETURN p_tweet_date >= least(greatest(ceil(extract(EPOCH FROM p_from) * 1000), -9e18), 9e18)::bigint
AND p_tweet_date < greatest(least(ceil(extract(EPOCH FROM p_to) * 1000), 9e18), -9e18)::bigint;

COMMENT ON FUNCTION _date_is_within IS 'Whether a tweet_date lies from one UTC time up to another.';
GRANT EXECUTE ON FUNCTION _date_is_within TO geotweets_reader;

CREATE OR REPLACE FUNCTION _is_off_time(p_message_id bigint, p_tweet_date bigint)
RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
-- The first test must be spelled like the condition of the index. The second says the same as an
-- equality, which the planner takes to be rare: it would otherwise expect a third of all rows.
RETURN abs((p_message_id >> 22) + 1288834974657 - p_tweet_date) > 60000
AND least(abs((p_message_id >> 22) + 1288834974657 - p_tweet_date), 60001) = 60001;

COMMENT ON FUNCTION _is_off_time IS 'Whether id and time are over a minute apart, as in final_db_off_time.';
GRANT EXECUTE ON FUNCTION _is_off_time TO geotweets_reader;

CREATE OR REPLACE FUNCTION _off_time_tweets(p_from timestamp, p_to timestamp)
RETURNS SETOF tweets
LANGUAGE plpgsql STABLE PARALLEL SAFE ROWS 1
SET search_path FROM CURRENT
SET jit = off
SET plan_cache_mode = force_custom_plan
AS $$
DECLARE
    v_first bigint;
    v_last bigint;
BEGIN
    FOR v_first, v_last IN SELECT * FROM _off_time_ranges(p_from, p_to) LOOP
        RETURN QUERY
        SELECT * FROM tweets
        WHERE message_id BETWEEN v_first AND v_last
            AND _is_off_time(message_id, tweet_date) AND _date_is_within(tweet_date, p_from, p_to);
    END LOOP;
END
$$;

COMMENT ON FUNCTION _off_time_tweets IS 'The tweets of these times whose ids are not near them. There are seldom any.';
GRANT EXECUTE ON FUNCTION _off_time_tweets TO geotweets_reader;

CREATE OR REPLACE FUNCTION _off_time_ranges(p_from timestamp, p_to timestamp)
RETURNS TABLE (first_id bigint, last_id bigint)
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path FROM CURRENT
SET jit = off
SET plan_cache_mode = force_custom_plan
AS $$
DECLARE
    v_far int8multirange := int8multirange(
        int8range(NULL, _first_near_id(p_from)), int8range(_last_near_id(p_to), NULL)
    );
    v_ids int8range;
BEGIN
    IF p_from IS NULL AND p_to IS NULL THEN
        RETURN;
    END IF;
    -- A query would lock every month until the commit. An index that never had an entry is one page
    -- long, and asking its size keeps no lock. Under Citus the entries are on other servers.
    FOR v_ids IN
        SELECT unnest(range_agg(p.ids) * v_far)
        FROM _partitions() AS p
        LEFT JOIN (pg_inherits JOIN pg_index ON indexrelid = inhrelid)
            ON inhparent = to_regclass('final_db_off_time') AND indrelid = p.partition
        WHERE pg_relation_size(indexrelid) IS DISTINCT FROM current_setting('block_size')::bigint
            OR to_regclass('pg_catalog.pg_dist_partition') IS NOT NULL
    LOOP
        RETURN QUERY
        SELECT min(message_id), max(message_id) FROM final_db
        WHERE message_id BETWEEN coalesce(lower(v_ids), -9223372036854775808)
            AND coalesce(upper(v_ids) - 1, 9223372036854775807)
            AND message_id NOT BETWEEN _first_near_id(p_from) AND _last_near_id(p_to)
            AND _is_off_time(message_id, tweet_date) AND _date_is_within(tweet_date, p_from, p_to)
        GROUP BY date_trunc('month', id_time(message_id));
    END LOOP;
END
$$;

COMMENT ON FUNCTION _off_time_ranges IS 'Where the tweets of these times lie whose ids are not near them.';
GRANT EXECUTE ON FUNCTION _off_time_ranges TO geotweets_reader;

CREATE OR REPLACE FUNCTION _partitions()
RETURNS TABLE (partition regclass, ids int8range)
LANGUAGE sql STABLE PARALLEL SAFE
SET search_path FROM CURRENT
AS $$
    SELECT
        c.oid::regclass,
        int8range(substring(bounds FROM 'FROM \(''?(-?\d+)')::bigint, substring(bounds FROM 'TO \(''?(-?\d+)')::bigint)
    -- Told the table, pg_get_expr would lock it.
    FROM pg_inherits JOIN pg_class AS c ON c.oid = inhrelid, pg_get_expr(c.relpartbound, 0) AS bounds
    WHERE inhparent = 'final_db'::regclass;
$$;

COMMENT ON FUNCTION _partitions IS 'The partitions of final_db and their ids, read from the catalog without a lock.';
GRANT EXECUTE ON FUNCTION _partitions TO geotweets_reader;
