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
