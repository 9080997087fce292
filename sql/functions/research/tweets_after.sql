CREATE OR REPLACE FUNCTION _tweets_after(p_times bigint[], p_limit integer)
RETURNS SETOF final_db
LANGUAGE plpgsql STABLE
SET search_path FROM CURRENT
SET plan_cache_mode = force_custom_plan
AS $$
DECLARE
    v_ids bigint[] := ARRAY(SELECT first_id_at(epoch_time(unnest(p_times))));
BEGIN
    -- A statement each, since Citus cannot join final_db laterally.
    FOR v_place IN 2..cardinality(v_ids) LOOP
        RETURN QUERY
        SELECT * FROM final_db WHERE message_id >= v_ids[v_place - 1] AND message_id < v_ids[v_place]
        ORDER BY message_id LIMIT p_limit;
    END LOOP;
END
$$;

COMMENT ON FUNCTION _tweets_after IS
'The first tweets between each of these times, in epoch milliseconds, and the next.';
GRANT EXECUTE ON FUNCTION _tweets_after TO geotweets_reader;
